// Package odd is the former name of package outlier.
package odd

import "lagtop/internal/decode/outlier"

// Judge is [outlier.Detector].
type Judge = outlier.Detector

// The former names of [outlier.NewDetector] and [outlier.Fault].
var NewJudge, Fault = outlier.NewDetector, outlier.Fault
