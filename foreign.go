package gerun

import (
	"bytes"
	"errors"
	"path"
	"strings"
)

const exportFromKeras = `export it as a SavedModel with keras.saving.load_model(FILE).export("saved_model"), and run that folder`

var (
	errHDF5   = errors.New("this is a Keras HDF5 file, which holds no graph: " + exportFromKeras)
	errKeras  = errors.New("this is a Keras archive, which holds no graph: " + exportFromKeras)
	errTFLite = errors.New("this is a TensorFlow Lite model, which gerun does not read: run the SavedModel that it came from, " +
		"or convert it to ONNX with python -m tf2onnx.convert --tflite FILE --output model.onnx")
)

// foreignFormat recognises the files that users take for TensorFlow models, by their first bytes or their names, and says how to convert them.
func foreignFormat(name string, data []byte) error {
	extension := strings.ToLower(path.Ext(name))
	switch {
	case bytes.HasPrefix(data, []byte("\x89HDF\r\n\x1a\n")):
		return errHDF5
	case len(data) >= 8 && string(data[4:8]) == "TFL3" || extension == ".tflite":
		return errTFLite
	case extension == ".keras":
		return errKeras
	case extension == ".h5" || extension == ".hdf5":
		return errHDF5
	default:
		return nil
	}
}
