// The one file of the target whose precompiled header all libraries share.
