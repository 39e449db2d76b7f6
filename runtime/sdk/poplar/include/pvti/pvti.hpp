#pragma once

// The calls with which a host marks its own work for PopVision's System Analyser. As in Graphcore's library
// they do nothing unless PVTI_OPTIONS asks for a trace, and here that gets a warning in place of the trace.

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace pvti {

struct TraceChannel {
  TraceChannel(const char* channelName, bool isEnabled = true) : name(channelName), enabled(isEnabled) {
    static const bool has_warned =
        std::getenv("PVTI_OPTIONS") != nullptr &&
        std::fputs("warning: pvti's traces are not implemented in tilevm\n", stderr) >= 0;
    static_cast<void>(has_warned);
  }

  const char* name;
  bool enabled;
};

// The channels that every host has.
static TraceChannel traceDrivers("Drivers");
static TraceChannel tracePoplar("Poplar");
static TraceChannel traceFramework("Framework");

inline bool checkTraceChannel(const TraceChannel*) { return false; }
inline void enableTraceChannel(TraceChannel* channel) { channel->enabled = true; }
inline void disableTraceChannel(TraceChannel* channel) { channel->enabled = false; }

struct Metadata {};

inline Metadata createJsonMetadata(const std::string&) { return {}; }
inline Metadata createStringMetadata(const std::string&) { return {}; }

class Tracepoint {
 public:
  Tracepoint(TraceChannel*, const std::string&, const Metadata* = nullptr) {}
  Tracepoint(TraceChannel*, const char*, const Metadata* = nullptr) {}
  Tracepoint(TraceChannel*, const char*, std::size_t, const Metadata* = nullptr) {}
  // With a destructor, a variable that is never used draws no warning.
  ~Tracepoint() {}

  static void begin(TraceChannel*, const std::string&, const Metadata* = nullptr) {}
  static void end(TraceChannel*, const std::string&, const Metadata* = nullptr) {}
  static void event(TraceChannel*, const std::string&, const Metadata* = nullptr) {}
};

// A line of a chart in the trace.
struct Series {
  void add(double) {}
};

struct Graph {
  Graph(const std::string& /*name*/, const std::string& /*unit*/) {}

  Series addSeries(const std::string&) { return {}; }
};

}  // namespace pvti
