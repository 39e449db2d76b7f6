#pragma once

#include "tilevm/emulator/profile/collector.hpp"
#include "tilevm/runtime/inspect/launch_context.hpp"
#include "tilevm/runtime/inspect/options.hpp"
#include "tilevm/runtime/inspect/pending_output.hpp"
#include "tilevm/runtime/inspect/profile/profile.hpp"
#include "tilevm/runtime/inspect/report.hpp"

namespace tilevm::profile {

// Adds up what the engines count in each launch, and writes --profile and --report when the run is over. It
// keeps nothing for each launch.
class Profiler {
 public:
  Profiler(LaunchContext& context, const InspectOptions& options, const RunRecord& run)
      : context_(context), text_file_(options.profile_file), page_file_(options.report_file), run_(run) {}

  Collector& collector() { return collector_; }

  // Call these before and after each launch.
  void begin();
  PendingOutput end(const Statistics& statistics);
  // Throws Error if a file cannot be written.
  void finish();

 private:
  // Whole numbers, which add up alike in whatever order launches run and host threads find call paths.
  struct PathCounts {
    std::uint64_t entries = 0;
    // Sites are looked up as they first run. A host's profile is written at exit, when the instruction tables
    // may be gone.
    std::vector<SiteCall> calls;
    std::vector<std::pair<const Site*, SiteCounts>> sites;
  };
  // By how many cores share the counts, and then by the calls.
  using ProgramCounts = std::map<std::uint32_t, std::map<std::vector<Call>, PathCounts>>;

  void add_cores();
  void add_code(const CodeCounts& code, std::uint32_t sharing_cores);
  std::vector<AnnotatedProgram*> programs_of_launch();
  void list_paths(AnnotatedProgram& program);
  void share_among_concurrent_sets();

  LaunchContext& context_;
  std::string text_file_;
  std::string page_file_;
  const RunRecord& run_;
  Collector collector_;
  Profile profile_;
  std::map<AnnotatedProgram*, ProgramCounts> counts_;
  // In the order in which the host first launched them, and within a launch in the order of their cores.
  std::vector<AnnotatedProgram*> programs_;
  std::set<AnnotatedProgram*> listed_programs_;
};

}  // namespace tilevm::profile
