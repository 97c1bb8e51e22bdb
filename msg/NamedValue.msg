string name
float64 value   # NaN if it is not known
