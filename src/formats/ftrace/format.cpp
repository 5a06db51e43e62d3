#include "model/format.hpp"

#include "formats/ftrace/clocks.hpp"
#include "formats/ftrace/dat/dat_source.hpp"
#include "formats/ftrace/dat/header.hpp"
#include "formats/ftrace/text/text_index.hpp"
#include "formats/ftrace/text/text_source.hpp"

namespace tracebraid::ftrace {
namespace {

Confidence score_file(const Probe& probe) {
  return probe.head.starts_with(dat_magic) ? Confidence::signature : score_text(probe.head);
}

std::vector<std::unique_ptr<Source>> read_files(ReadRequest& request) {
  std::vector<std::unique_ptr<Source>> sources;
  for (const InputFile& file : std::exchange(request.files, {})) {
    std::unique_ptr<Source> source =
        file.head().starts_with(dat_magic) ? read_dat(file, request) : read_text(file, request);
    if (source) {
      source->description.name = request.source_name(file.name());
      sources.push_back(std::move(source));
    } else {
      request.files.push_back(file);
    }
  }
  return sources;
}

}  // namespace

Format format() {
  return {.name = "ftrace",
          .score = score_file,
          .read = read_files,
          .options = {{{trace_clock_option, "SOURCE=NAME", "Clocks",
                        "The clock of ftrace text, as tracefs names it: boot, mono, local, ..."},
                       check_trace_clock}}};
}

}  // namespace tracebraid::ftrace
