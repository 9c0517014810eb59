package gerun

// Files returns the files on disk that the model has opened so far, besides the one that Load was given: external
// weights, the parts of a SavedModel, and whatever its ops have read. The paths are absolute, with links resolved.
func (p *Program) Files() []string { return p.files.Opened.Paths() }
