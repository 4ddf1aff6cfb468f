package consume

import (
	"strings"
	"testing"
)

func TestAnUnknownSettingIsQuotedUnlessItMayHoldASecret(t *testing.T) {
	for key, quoted := range map[string]bool{
		"sesion.timeout.ms":     true,
		"key.deserializer":      true,
		"sasl.passwordHunter2":  false,
		"sasl.passwordhunter":   false,
		"ssl.key.password aGk+": false,
	} {
		if err := new(Settings).Set(key, "1"); err == nil || strings.Contains(err.Error(), key) != quoted {
			t.Errorf("%s: %v", key, err)
		}
	}
}
