package gerun

import (
	"bytes"
	"errors"
	"path"
	"strings"

	"github.com/gerun/gerun/internal/importer"
)

const exportFromKeras = `export it as a SavedModel with keras.saving.load_model(FILE).export("saved_model"), and run that folder`

var (
	errHDF5   = errors.New("this is a Keras HDF5 file, which holds no graph: " + exportFromKeras)
	errKeras  = errors.New("this is a Keras archive, which holds no graph: " + exportFromKeras)
	errTFLite = errors.New("this is a TensorFlow Lite model, which gerun does not read: run the SavedModel that it came from, " +
		"or convert it to ONNX with python -m tf2onnx.convert --tflite FILE --output model.onnx")
	errORT        = errors.New("this is ONNX Runtime's own .ort format, which gerun does not read: run the .onnx file that it was converted from")
	errSavedModel = errors.New("this is the graph of a SavedModel: load the folder that has it as saved_model.pb, beside its variables")
)

// foreignFormat recognises the files that users take for models, by their first bytes or their names, and says how to convert them.
func foreignFormat(name string, data []byte) error {
	extension := strings.ToLower(path.Ext(name))
	switch {
	case importer.IsLFSPointer(data):
		return importer.ErrLFSPointer
	case len(data) >= 8 && string(data[4:8]) == "ORTM":
		return errORT
	case extension != ".onnx" && bytes.HasPrefix(data, []byte("\x08\x01\x12")): // schema version 1, and a graph
		return errSavedModel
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

// sniffedBytes is how much of a file's start tells its format.
const sniffedBytes = 512

// isONNX recognises the first field of an ONNX model, its IR version. A GraphDef has no number in that field.
func isONNX(start []byte) bool { return bytes.HasPrefix(start, []byte{0x08}) }

// isText tells a text GraphDef from a binary one, whose fields' tags are control characters.
func isText(start []byte) bool {
	return !bytes.ContainsFunc(start, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\r", r) })
}
