package tensorflow

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/checkpoint"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/tensor"
)

// The names that a SavedModel's main file may have.
const (
	SavedModelFile     = "saved_model.pb"
	SavedModelTextFile = "saved_model.pbtxt"
)

// Choice picks one graph of a SavedModel, and one way to call it. The zero value picks those meant for serving.
type Choice struct {
	Tags      []string
	Signature string
}

// ReadSavedModel imports the SavedModel whose folder is files. The model names its assets relative to that folder.
// Its checkpoint is not opened until a variable is restored.
func ReadSavedModel(files fs.FS, choice Choice, limits limit.Limits, custom ...importer.CustomOp) (*importer.Model, error) {
	saved, err := decodeSavedModel(files, limits)
	if err != nil {
		return nil, err
	}
	meta, err := chooseGraph(saved, choice.Tags)
	if err != nil {
		return nil, err
	}
	limits = limits.OrDefault()
	model, err := importModel(meta.GetGraphDef(), limits, custom...)
	if err != nil {
		return nil, err
	}
	for _, other := range saved.GetMetaGraphs() {
		model.Tags = append(model.Tags, strings.Join(other.GetMetaInfoDef().GetTags(), ","))
	}
	if err := placeAssets(model.Graph, meta); err != nil {
		return nil, err
	}
	if meta.GetSaverDef().GetRestoreOpName() != "" {
		model.Checkpoint = "variables/variables"
	}
	if err := findRestores(model, meta, files, limits); err != nil {
		return nil, err
	}
	model.Init, err = findInit(model.Graph, meta)
	if err != nil {
		return nil, err
	}
	// Last, because a signature's keys hide nodes of the same names.
	return model, declareSignature(model, meta, choice.Signature)
}

func decodeSavedModel(files fs.FS, limits limit.Limits) (*tfpb.SavedModel, error) {
	name := SavedModelFile
	info, err := fs.Stat(files, name)
	if errors.Is(err, fs.ErrNotExist) {
		name = SavedModelTextFile
		info, err = fs.Stat(files, name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder is not a SavedModel: it has no %s%s", SavedModelFile, suggestFolders(files))
	}
	if err != nil {
		return nil, err
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var saved tfpb.SavedModel
	if source := (importer.Source{Reader: file, Size: info.Size()}); name == SavedModelFile {
		err = source.Unmarshal(&saved, "a SavedModel", limits)
	} else {
		err = source.UnmarshalFromText(&saved, "a SavedModel", limits, prototext.UnmarshalOptions{Resolver: assetResolver{}})
	}
	if err != nil {
		return nil, importer.OrLFSPointer(files, name, fmt.Errorf("%s is %w", name, err))
	}
	if len(saved.GetMetaGraphs()) == 0 {
		return nil, fmt.Errorf("%s is empty, or not a SavedModel", name)
	}
	return &saved, nil
}

// suggestFolders points to the models one level down, where Estimators and servers keep their numbered versions.
func suggestFolders(files fs.FS) string {
	found, _ := fs.Glob(files, "*/"+SavedModelFile)
	if len(found) == 0 {
		return ""
	}
	return fmt.Sprintf(", but its subfolder %q has", path.Dir(found[len(found)-1]))
}

// assetResolver reads the Any fields of the text form, which spell out messages under TensorFlow's names.
type assetResolver struct{ *protoregistry.Types }

func (assetResolver) FindMessageByURL(url string) (protoreflect.MessageType, error) {
	if strings.HasSuffix(url, "/tensorflow.AssetFileDef") {
		return new(tfpb.AssetFileDef).ProtoReflect().Type(), nil
	}
	return new(emptypb.Empty).ProtoReflect().Type(), nil
}

func chooseGraph(saved *tfpb.SavedModel, tags []string) (*tfpb.MetaGraphDef, error) {
	graphs := saved.GetMetaGraphs()
	if len(tags) == 0 {
		if len(graphs) == 1 {
			return graphs[0], nil
		}
		tags = []string{"serve"}
	}
	asSet := func(tags []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(tags))), ",")
	}
	var offered []string
	for _, meta := range graphs {
		set := asSet(meta.GetMetaInfoDef().GetTags())
		if set == asSet(tags) {
			return meta, nil
		}
		offered = append(offered, set)
	}
	return nil, fmt.Errorf("no graph has the tags %q: choose one of %q with --tags", asSet(tags), offered)
}

// placeAssets makes a constant of each tensor that TensorFlow's loader would feed with an asset's path.
func placeAssets(g *graph.Graph, meta *tfpb.MetaGraphDef) error {
	assets := meta.GetAssetFileDef()
	for _, packed := range meta.GetCollectionDef()["saved_model_assets"].GetAnyList().GetValue() {
		var asset tfpb.AssetFileDef
		if err := proto.Unmarshal(packed.GetValue(), &asset); err != nil {
			return fmt.Errorf("the list of assets is damaged: %w", err)
		}
		assets = append(assets, &asset)
	}
	for _, asset := range assets {
		// Tools that strip a graph leave its assets listed.
		if n := g.Node(strings.TrimSuffix(asset.GetTensorInfo().GetName(), ":0")); n != nil && n.NumOutputs() == 1 {
			n.Op = graph.Const{Value: tensor.Scalar(path.Join("assets", asset.GetFilename()))}
			n.SetInputs()
		}
	}
	return nil
}

// findRestores has the model's variables and tables start from its checkpoint.
func findRestores(model *importer.Model, meta *tfpb.MetaGraphDef, files fs.FS, limits limit.Limits) error {
	name, prefix := meta.GetSaverDef().GetRestoreOpName(), model.Checkpoint
	if name == "" {
		return nil
	}
	restoreOp, err := model.Graph.Find(name)
	if err != nil {
		return fmt.Errorf("the saver's restore op: %w", err)
	}
	r := newRestorer(limits)
	r.checkpoint = sync.OnceValues(func() (*checkpoint.Reader, error) { return checkpoint.Open(files, prefix, limits) })
	model.Restores = r.restores
	return r.collect(slices.Collect(maps.Keys(graph.Ancestors(restoreOp))), nil)
}

// findInit returns the name of the node that fills the model's tables, or "".
func findInit(g *graph.Graph, meta *tfpb.MetaGraphDef) (string, error) {
	var names []string
	if info := meta.GetSignatureDef()[initSignature].GetOutputs()[initSignature]; info != nil {
		names = append(names, info.GetName())
	}
	for _, collection := range []string{"saved_model_main_op", "legacy_init_op"} {
		names = append(names, meta.GetCollectionDef()[collection].GetNodeList().GetValue()...)
	}
	if len(names) == 0 {
		return "", nil
	}
	n, err := g.Find(names[0])
	if err != nil {
		return "", fmt.Errorf("the init op: %w", err)
	}
	return n.Name(), nil
}
