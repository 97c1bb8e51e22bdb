string cause
float64 probability
