// Package variable has the ops that read and write a session's variables.
package variable
