// Stands in for the stopwatches of the CUDA samples. Times are in milliseconds.
#pragma once
#pragma GCC system_header

#include <time.h>

struct StopWatchInterface {
  double total, started;
  int laps;
  bool running;

  static double now() {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec * 1e-6;
  }
  void start() { started = now(), running = true; }
  void stop() { total = getTime(), running = false, laps++; }
  void reset() { total = 0, laps = 0, started = now(); }
  float getTime() const { return float(total + (running ? now() - started : 0)); }
  float getAverageTime() const { return laps ? float(total / laps) : 0; }
};

inline bool sdkCreateTimer(StopWatchInterface** timer) { return (*timer = new StopWatchInterface()), true; }
inline bool sdkDeleteTimer(StopWatchInterface** timer) { return delete *timer, *timer = 0, true; }
inline bool sdkStartTimer(StopWatchInterface** timer) { return (*timer)->start(), true; }
inline bool sdkStopTimer(StopWatchInterface** timer) { return (*timer)->stop(), true; }
inline bool sdkResetTimer(StopWatchInterface** timer) { return (*timer)->reset(), true; }
inline float sdkGetTimerValue(StopWatchInterface** timer) { return (*timer)->getTime(); }
inline float sdkGetAverageTimerValue(StopWatchInterface** timer) { return (*timer)->getAverageTime(); }
