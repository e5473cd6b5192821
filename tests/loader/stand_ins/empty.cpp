extern "C" [[gnu::visibility("default")]] int stand_in() { return 0; }
