// Package text has the ops on strings.
package text
