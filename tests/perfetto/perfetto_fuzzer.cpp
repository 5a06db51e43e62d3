// The input is a trace. If it starts with "{", it is a manifest, a NUL and a trace, which then
// stands for both files of an archive. Its length chooses the clock model and the command.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <sstream>
#include <string>

#include "base/bytes.hpp"
#include "base/output_file.hpp"
#include "base/temporary.hpp"
#include "perfetto/proto_mutator.hpp"
#include "tracebraid/timeline.hpp"

namespace tracebraid {
namespace {

void write_file(const std::string& path, std::string_view content) {
  OutputFile file(path, path);
  file.write(content);
  file.close();
}

/// Returns the path to read.
std::string write_input(const std::string& folder, std::string_view bytes) {
  if (!bytes.starts_with('{')) {
    write_file(folder + "/trace", bytes);
    return folder + "/trace";
  }
  const std::string_view manifest = bytes.substr(0, bytes.find('\0'));
  bytes.remove_prefix(std::min(manifest.size() + 1, bytes.size()));
  std::filesystem::create_directories(folder + "/archive");
  write_file(folder + "/archive/manifest", manifest);
  write_file(folder + "/archive/a", bytes);
  write_file(folder + "/archive/b", bytes);
  return folder + "/archive";
}

void cut(Options options, const std::string& output) {
  const Summary summary = Timeline(options).summary();
  if (summary.begin && summary.end) {
    options.begin = TimePoint{std::chrono::nanoseconds(*summary.begin / 3 * 2 + *summary.end / 3)};
    options.end = TimePoint{std::chrono::nanoseconds(*summary.begin / 3 + *summary.end / 3 * 2)};
    Timeline(options).merge(output);
  }
}

/// Any table of the model takes the statements and all vocabularies.
void read_slices(const Options& options) {
  ArrowArrayStream stream = Timeline(options).table("slices");
  for (ArrowArray rows{}; stream.get_next(&stream, &rows) == 0 && rows.release != nullptr;) {
    rows.release(&rows);
  }
  stream.release(&stream);
}

void exercise(std::string_view bytes) {
  static const TemporaryFolder folder;
  const std::string output = folder.path() + "/merged.pftrace";
  Options options;
  options.inputs = {{write_input(folder.path(), bytes), "trace"}};
  options.clock_model = bytes.size() % 2 == 0 ? ClockModel::fit : ClockModel::perfetto;
  options.threads = 1;

  std::ostringstream text;
  switch (bytes.size() / 2 % 5) {
    case 0: dump(options, text); break;
    case 1: Timeline(options).print(text, {.format = PrintFormat::jsonl}); break;
    case 2: Timeline(options).merge(output); break;
    case 3: read_slices(options); break;
    default: cut(options, output); break;
  }
}

/// Writes a mutant of the trace to `out`, and returns its size: 0 if there is none that fits.
std::size_t write_mutant(std::string_view trace, std::string_view donor,
                         std::span<std::uint8_t> out, unsigned seed) {
  const std::string mutant = testing::mutate_proto(trace, donor, seed).value_or("");
  if (mutant.size() > out.size()) {
    return 0;
  }
  std::ranges::copy(mutant, out.begin());
  return mutant.size();
}

}  // namespace
}  // namespace tracebraid

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  const std::string_view trace = tracebraid::as_text({data, size});
  // One in eight changes mere bytes, for the code that salvages a damaged trace.
  const std::size_t written =
      seed % 8 == 0 ? 0 : tracebraid::write_mutant(trace, trace, {data, room}, seed);
  return written != 0 ? written : LLVMFuzzerMutate(data, size, room);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* data, std::size_t size,
                                                 const std::uint8_t* donor, std::size_t donor_size,
                                                 std::uint8_t* out, std::size_t room,
                                                 unsigned seed) {
  using tracebraid::as_text;
  return tracebraid::write_mutant(as_text({data, size}), as_text({donor, donor_size}), {out, room},
                                  seed);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    tracebraid::exercise(tracebraid::as_text({data, size}));
  } catch (const tracebraid::Error&) {
    return 0;  // A refusal is a right answer to arbitrary bytes.
  }
  return 0;
}
