// Package lookup has the ops on lookup tables and vocabularies.
package lookup
