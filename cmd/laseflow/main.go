// Laseflow runs cached scientific workflows for the study of complex lasers.
package main

import "github.com/laseflow/laseflow/pkg/cli"

func main() { cli.Main() }
