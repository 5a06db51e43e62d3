#include <unistd.h>

#include "command.hpp"

namespace tracebraid::cli {
namespace {

ProfileOptions profile_options(const Invocation& call) {
  const std::map<std::string, Profile::Weight> weights{
      {"time", Profile::Weight::time},
      {"instructions", Profile::Weight::instructions},
      {"samples", Profile::Weight::samples}};
  ProfileOptions options{.inlined = !call.has("--no-inlined")};
  if (call.has("--weight")) {
    options.weight = weights.at(call.get("--weight"));
  }
  return options;
}

int run_profile(const Invocation& call) {
  const std::string format = call.format({{".folded", "folded"},
                                          {".html", "html"},
                                          {".htm", "html"},
                                          {".pprof", "pprof"},
                                          {".pb.gz", "pprof"}});
  if (format == "pprof" && !call.has("--output") && is_terminal(STDOUT_FILENO)) {
    throw UsageError("pprof's format is not text. Name a file with -o");
  }
  const std::optional<std::uint32_t> top = call.whole_number("--top");
  const Timeline timeline = call.open();
  const Profile profile = timeline.profile(profile_options(call));
  call.console.show(timeline.problems());
  if (format == "text") {
    call.deliver(timeline, top ? to_text(profile, *top) : to_text(profile));
  } else if (format == "folded") {
    call.deliver(timeline, to_folded(profile));
  } else {
    call.deliver(timeline, format == "html" ? to_html(profile) : to_pprof(profile));
  }
  return 0;
}

}  // namespace

Command profile_command() {
  return {.name = "profile",
          .summary = "Sum time, instructions or samples by function and by stack",
          .examples =
              "  tracebraid profile snapshot/ --image firmware.elf --weight instructions\n"
              "  tracebraid profile perf.data --symbols ~/.debug -o flame.html\n"
              "  tracebraid profile app.pftrace --format folded | flamegraph.pl > flame.svg",
          .arguments =
              {{"--format", "text|folded|pprof|html", "Default: by the ending of FILE, else text"},
               {"--weight", "time|instructions|samples",
                "Default: the first of these that the inputs have"},
               {"--output,-o", "FILE", "Write this file and not standard output"},
               {"--top", "N", "The functions and threads to list as text (default: 20; 0 for all)"},
               {"--no-inlined", "", "Count an inlined function as part of the one that it is in"}},
          .run = run_profile};
}

}  // namespace tracebraid::cli
