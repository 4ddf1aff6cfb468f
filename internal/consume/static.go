package consume

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A static member that quits without leaving saves its member id. Kafka cannot
// tell such a member from a live one; with the file, the next run can.

func (o *Options) staticMemberPath(group string) string {
	name := sha256.Sum256([]byte(o.Settings.InstanceID + "/" + group))
	return filepath.Join(o.StateDir, "static-members-v1", fmt.Sprintf("%x", name))
}

// loadStaticMemberID is empty if none was saved.
func (o *Options) loadStaticMemberID(group string) string {
	if o.Settings.InstanceID == "" {
		return ""
	}
	id, _ := os.ReadFile(o.staticMemberPath(group)) // without the file, the holder of the instance id counts as alive
	return string(id)
}

func (o *Options) saveStaticMemberID(group, memberID string) error {
	path := o.staticMemberPath(group)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(memberID), 0o600))
}
