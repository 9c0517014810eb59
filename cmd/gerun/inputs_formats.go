package main

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun/picture"
)

func (f *inputFlags) registerTables(flags *pflag.FlagSet) {
	f.tables.Columns = map[string][]string{}
	flags.Func("columns", "take an input from these columns of a table, in order: `[NAME=]A,B,...`; repeat for more", func(flag string) error {
		name, list := cutName(flag)
		for column := range strings.SplitSeq(list, ",") {
			if strings.TrimSpace(column) == "" {
				return errors.New("write the columns' names, with commas between them")
			}
			f.tables.Columns[name] = append(f.tables.Columns[name], strings.TrimSpace(column))
		}
		return nil
	})
	flags.Func("header", "whether a table's first line names its columns, `yes|no` (default: yes, unless it is numbers)", func(flag string) error {
		if flag != "yes" && flag != "no" {
			return errors.New("write yes or no")
		}
		f.tables.Header = new(flag == "yes")
		return nil
	})
	flags.BoolVar(&f.tables.DecimalComma, "decimal-comma", false, "read a table's numbers as 1,5 instead of 1.5")
}

func (f *inputFlags) registerPictures(flags *pflag.FlagSet) {
	flags.Func("scale", "multiply a picture's samples, 0 to 255, by this `FACTOR` (default: 1/255 for floats, 1 for integers)", func(flag string) (err error) {
		f.pictures.Scale, err = parseFactor(flag)
		return err
	})
	flags.Func("mean", "then subtract these `VALUES`: one, or one for each channel, as in 0.485,0.456,0.406", func(flag string) (err error) {
		f.pictures.Mean, err = parseNumbers(flag)
		return err
	})
	flags.Func("std", "then divide by these `VALUES`: one, or one for each channel", func(flag string) (err error) {
		f.pictures.Std, err = parseNumbers(flag)
		if slices.Contains(f.pictures.Std, 0) {
			return errors.New("cannot divide by zero")
		}
		return err
	})
	flags.BoolVar(&f.pictures.BGR, "bgr", false, "order a picture's channels blue, green, red, as OpenCV does")
	flags.Func("image-size", "resize a picture to `WIDTHxHEIGHT`, where the model leaves that free (default: its own size)", func(flag string) error {
		width, height, _ := strings.Cut(strings.ToLower(flag), "x")
		var widthErr, heightErr error
		f.pictures.Width, widthErr = strconv.Atoi(width)
		f.pictures.Height, heightErr = strconv.Atoi(height)
		if widthErr != nil || heightErr != nil || f.pictures.Width < 1 || f.pictures.Height < 1 {
			return errors.New("write a size such as 640x480")
		}
		return nil
	})
}

func (f *inputFlags) registerFit(flags *pflag.FlagSet) {
	fits := map[string]picture.Fit{"stretch": picture.Stretch, "crop": picture.Crop, "letterbox": picture.Letterbox}
	flags.Func("fit", "how a picture gets the input's size: `stretch|crop|letterbox` (default: stretch)", func(flag string) error {
		fit, known := fits[flag]
		if !known {
			return errors.New("write stretch, crop or letterbox")
		}
		f.pictures.Fit = fit
		return nil
	})
	flags.Func("crop-share", "with --fit crop, keep this `SHARE` of the centre, such as 224/256 (default: 1)", func(flag string) error {
		share, err := parseFactor(flag)
		if err != nil || share < 0 || share > 1 {
			return errors.New("write a share above 0 and up to 1, such as 0.875 or 224/256")
		}
		f.pictures.CropShare = share
		return nil
	})
	flags.Func("fill", "with --fit letterbox, the `GREY` of the bars, from 0 to 255 (default: 114)", func(flag string) error {
		grey, err := strconv.ParseUint(flag, 10, 8)
		if err != nil {
			return errors.New("write a whole number from 0 to 255")
		}
		f.pictures.Fill = color.Gray{Y: uint8(grey)}
		return nil
	})
}

func (f *inputFlags) registerSounds(flags *pflag.FlagSet) {
	flags.IntVar(&f.sounds.Rate, "sample-rate", 0, "refuse a sound that does not have this rate, in `HZ`")
	flags.IntVar(&f.sounds.Window, "window", 0, "cut a sound into rows of `N` frames, where the model leaves that free")
}

// checkFormats refuses flags that would have no effect.
func (f *inputFlags) checkFormats() error {
	switch {
	case f.pictures.CropShare != 0 && f.pictures.Fit != picture.Crop:
		return usagef("--crop-share needs --fit crop")
	case f.pictures.Fill != nil && f.pictures.Fit != picture.Letterbox:
		return usagef("--fill needs --fit letterbox")
	case f.sounds.Rate < 0 || f.sounds.Window < 0:
		return usagef("--sample-rate and --window cannot be negative")
	}
	return nil
}

func parseNumbers(flag string) ([]float64, error) {
	var numbers []float64
	for field := range strings.SplitSeq(strings.Trim(flag, "[]() "), ",") {
		x, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return nil, fmt.Errorf("%q is not a number", field)
		}
		numbers = append(numbers, x)
	}
	return numbers, nil
}

func parseFactor(flag string) (float64, error) {
	terms, err := parseNumbers(strings.Replace(flag, "/", ",", 1))
	if err != nil || strings.Contains(flag, ",") || slices.Contains(terms, 0) {
		return 0, errors.New("write a number other than zero, or a fraction such as 1/255")
	}
	return terms[0] / append(terms, 1)[1], nil
}
