static int (*launchers[129])();

bool enrol(int width, int (*launch)()) {
  launchers[width] = launch;
  return true;
}

extern "C" int has(int width) {
  return launchers[width] != nullptr;
}

extern "C" int run(int width) {
  return launchers[width]();
}
