#pragma once

// A profile as its reader sees it, and the two forms in which it is written.

#include "tilevm/runtime/inspect/profile/call_graph.hpp"
#include "tilevm/runtime/inspect/report.hpp"

namespace tilevm::profile {

// A row of the table of functions or of lines.
struct Entry {
  // Empty in a line's row.
  std::string function;
  SourceLine where;
  Cost cost;
  // For a line, the part of its cycles that each library function which it calls has taken.
  std::map<std::string, double> library_cycles;
  // Rounded so that a table's entries and the idle cycles add up exactly.
  std::uint64_t cycles = 0;
};

// What limits the run, and the figures behind that.
struct Verdict {
  std::string limit;
  // The first says how much lifting the limit could gain.
  std::vector<std::string> reasons;
};

struct Summary {
  Cost whole;
  std::uint64_t idle = 0;
  // The hottest first. A function has the cycles of its own code. A line also has those of the library
  // functions that it calls.
  std::vector<Entry> functions;
  std::vector<Entry> lines;
  CallGraph graph;
  Verdict verdict;
};

Summary summarise(const Profile& profile, const RunRecord& run);
// Needs the summary's tables.
Verdict verdict_on(const Profile& profile, const Summary& summary, const RunRecord& run);

std::string profile_text(const Summary& summary, const RunRecord& run);
std::string profile_page(const Profile& profile, const Summary& summary, const RunRecord& run);

}  // namespace tilevm::profile
