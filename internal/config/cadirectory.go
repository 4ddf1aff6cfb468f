package config

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"lagtop/internal/config/keystore"
)

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// hashedName is what "openssl rehash" calls a certificate.
var hashedName = regexp.MustCompile(`^[0-9a-f]{8}\.\d+$`)

// readCADirectory takes the certificates that OpenSSL would: those under hashed names. A directory with no such
// name, such as a mounted secret, gives all of its own. Links are followed, and other files and subdirectories passed over.
func readCADirectory(ctx context.Context, dir string) (*keystore.Store, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	isHashed := func(entry os.DirEntry) bool { return hashedName.MatchString(entry.Name()) }
	onlyHashed := slices.ContainsFunc(entries, isHashed)
	all := new(keystore.Store)
	for _, entry := range entries {
		if onlyHashed && !isHashed(entry) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, _ := readFile(ctx, path) // a key beside them is often unreadable
		if store, err := keystore.Read(data, ""); err == nil {
			all.Add(store)
		}
	}
	if len(all.Certificates) == 0 {
		return nil, errors.New("no file in the directory is a certificate that can be read")
	}
	return all, ctx.Err()
}
