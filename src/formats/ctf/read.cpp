#include "formats/ctf/read.hpp"

#include <algorithm>
#include <map>

#include "formats/ctf/recordings.hpp"
#include "formats/ctf/source.hpp"
#include "formats/ctf/timing.hpp"

namespace tracebraid::ctf {
namespace {

/// Puts the items with one key together, in their order. An empty key stands alone.
template <typename T, typename Key>
std::vector<std::vector<T>> grouped(std::vector<T> items, Key key_of) {
  std::vector<std::vector<T>> groups;
  std::map<std::string, std::size_t> numbers;
  for (T& item : items) {
    const std::string key = key_of(item);
    const std::size_t number =
        key.empty() ? groups.size() : numbers.emplace(key, groups.size()).first->second;
    (number == groups.size() ? groups.emplace_back() : groups[number]).push_back(std::move(item));
  }
  return groups;
}

/// The same for traces of one machine whose clocks compare.
std::string machine_key(const TraceParts& trace) {
  const Metadata& metadata = trace[0].schema->metadata;
  const std::string host = host_name(metadata);
  if (metadata.clocks.empty() || trace[0].has_false_identity) {
    return {};
  }
  const Clock& clock = metadata.clocks.begin()->second;
  const bool compares = !clock.identity.empty() || (clock.absolute && !host.empty());
  return compares ? host + '\n' + clock.identity : "";
}

/// The highest folder that holds nothing but this machine's traces: "a" for "a/ust/uid/0/64-bit".
std::string machine_folder(const std::vector<TraceParts>& machine,
                           std::vector<std::string> others) {
  std::string_view own = machine[0][0].path;
  for (const TraceParts& trace : machine) {
    for (const TraceFolder& folder : trace) {
      own = common_folder(own, folder.path);
      std::erase(others, folder.path);
    }
  }
  if (others.empty()) {
    return {};
  }
  std::size_t shared = 0;
  for (const std::string& other : others) {
    shared = std::max(shared, common_folder(own, other).size());
  }
  return std::string(own.substr(0, own.find('/', shared + 1)));
}

}  // namespace

std::vector<std::unique_ptr<Source>> read_traces(ReadRequest& request) {
  std::vector<TraceFolder> folders = take_folders(request);
  compare_recordings(folders, folders_of(request.earlier_sources), request.diagnostics);
  std::vector<std::string> paths;
  paths.reserve(folders.size());
  for (const TraceFolder& folder : folders) {
    paths.push_back(folder.path);
  }
  // Files of other formats may become sources too, so they count as neighbours.
  for (const InputFile& file : request.files) {
    const auto holds_file = [&](const TraceFolder& folder) {
      return common_folder(folder.path, file.name()) == folder.path;
    };
    if (std::ranges::none_of(folders, holds_file)) {
      paths.push_back(file.name());
    }
  }
  std::vector<std::unique_ptr<Source>> sources;
  for (auto& machine : grouped(grouped(std::move(folders), rotation_key), machine_key)) {
    std::string name = request.source_name(machine_folder(machine, paths));
    choose_time_field(machine, name, request);
    sources.push_back(make_source(std::move(name), std::move(machine), request));
  }
  return sources;
}

}  // namespace tracebraid::ctf
