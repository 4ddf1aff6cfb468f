package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"lagtop/internal/config"
	"lagtop/internal/recording"
	"lagtop/internal/recording/flight"
	"lagtop/internal/recording/playback"
)

// openRecording opens a file, a directory that serve --keep wrote, or with no path that of the cluster
// which the command line chose. It warns of what cannot be played. The caller must close the states.
func (a *app) openRecording(cmd *cobra.Command, path string) (states *playback.States, err error) {
	var file *recording.File
	newStates := playback.NewFlight
	switch info, statErr := os.Stat(path); {
	case path == "":
		file, err = a.openFlightRecording(cmd)
	case statErr == nil && info.IsDir():
		file, err = flight.Open(path)
	default:
		file, err = recording.Open(path)
		newStates = playback.New
	}
	if err != nil {
		return nil, err
	}
	for _, flaw := range file.Flaws {
		a.warn(flaw)
	}
	return newStates(file), nil
}

func (a *app) openFlightRecording(cmd *cobra.Command) (*recording.File, error) {
	loaded, err := config.Load(cmd.Context(), a.flags.given, os.Getenv)
	if err != nil {
		return nil, markUsage(err)
	}
	settings, err := loaded.Offline(cmd.Context())
	if err != nil {
		return nil, markUsage(err)
	}
	return flight.OpenCluster(settings.StateDir, settings.Name)
}

// openFileOrCluster takes the first argument for a file if it is one or looks like one. The rest are groups.
func (a *app) openFileOrCluster(cmd *cobra.Command, args []string) (states *playback.States, groups []string, err error) {
	if len(args) > 0 && mayBeFile(args[0]) {
		states, err = a.openRecording(cmd, args[0])
		return states, args[1:], err
	}
	states, err = a.openRecording(cmd, "")
	if len(args) > 0 && err != nil {
		err = errors.Join(&fs.PathError{Op: "open", Path: args[0], Err: fs.ErrNotExist}, err)
	}
	return states, args, err
}

func mayBeFile(arg string) bool {
	_, err := os.Lstat(arg)
	return err == nil || strings.ContainsRune(arg, filepath.Separator) || filepath.Ext(arg) == ".rec"
}
