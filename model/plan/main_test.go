package plan

import (
	"testing"

	"lagtop/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 5000) }
