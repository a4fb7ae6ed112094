#ifdef SHARDGRAD_TOOL
#error "No derivative needs this file."
#endif

double unused(double x) { return x; }
