package offsetfile

import (
	"testing"

	"lagtop/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 1000) }
