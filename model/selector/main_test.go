package selector

import (
	"testing"

	"lagtop/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 5000) }
