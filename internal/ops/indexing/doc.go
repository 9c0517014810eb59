// Package indexing has the ops that go by indices or give them: gathers, scatters, segments, searches and sorts.
package indexing
