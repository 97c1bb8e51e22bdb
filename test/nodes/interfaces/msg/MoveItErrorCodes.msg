int32 val
string message
string source
