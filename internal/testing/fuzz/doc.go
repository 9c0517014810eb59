// Package fuzz holds the fuzz targets of gerun's readers, and the tests of its limits. See docs/limits.md.
package fuzz
