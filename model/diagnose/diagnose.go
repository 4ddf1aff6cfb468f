// Package diagnose says which groups are in trouble, and why.
package diagnose
