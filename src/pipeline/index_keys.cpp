#include "pipeline/index_keys.hpp"

#include "base/cache/packing.hpp"

namespace tracebraid {
namespace {

struct OptionLinks {
  static void pack(auto& out, const std::chrono::nanoseconds& time) { out(time.count()); }
  static void pack(auto& /*out*/, const decltype(Options::on_progress)& /*callback*/) {}
};

/// Of the options that decide which events there are, and when.
std::string timeline_key(Options options) {
  options.protected_files.clear();
  options.begin = options.end = std::nullopt;
  options.events.clear();
  options.sources.clear();
  options.episodes = {};
  options.max_error.reset();
  options.threads = 0;
  cache::Packer<OptionLinks> out;
  out(options);
  return std::string(out.bytes());
}

/// Of those that a reader heeds.
std::string reader_key(Options options) {
  options.inputs.clear();
  options.reference.clear();
  options.matches.clear();
  options.same_clocks.clear();
  options.offsets.clear();
  options.max_wander.reset();
  options.declarations.clear();
  return timeline_key(std::move(options));
}

}  // namespace

cache::Index index_of_input(const cache::Index& index, const Input& input, const std::string& name,
                            const Gathered& gathered, const Options& options) {
  if (gathered.is_pipe || !index.is_on()) {
    return {};
  }
  cache::Packer<> key;
  key(reader_key(options), input, name, gathered.files.size());
  // What was unpacked also depends on the room that there was for it.
  for (const InputFile& file : gathered.files) {
    key(file.name(), file.size(), file.is_cut());
  }
  std::vector<std::string> paths = gathered.originals;
  for (const InputFile& file : gathered.own_outputs) {
    paths.push_back(file.location());
  }
  paths.push_back(options.metadata);
  for (const Image& image : options.images) {
    paths.push_back(image.path);
  }
  for (const Setting& setting : options.settings) {
    paths.push_back(setting.value);  // It may name a file.
  }
  return index.with(key.bytes()).with_files(paths);
}

cache::Index index_of_timeline(const cache::Index& index,
                               std::span<const std::unique_ptr<Source>> sources, Options options,
                               std::string_view solved_clocks) {
  if (!index.is_on()) {
    return {};
  }
  std::vector<std::string> paths;
  cache::Packer<> scanned;  // It shows what is no file, such as the rules of a time zone.
  for (const auto& source : sources) {
    const std::optional<std::vector<std::string>> side_files = source->side_files();
    if (!side_files) {
      return {};
    }
    paths.insert(paths.end(), side_files->begin(), side_files->end());
    scanned(source->chunks({.values = false}), source->description.clocks);
  }
  return index
      .with(cache::packed(timeline_key(std::move(options)), cache::checksum(scanned.bytes()),
                          cache::checksum(solved_clocks)))
      .with_files(paths);
}

}  // namespace tracebraid
