#include "pipeline/scan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "pipeline/choose_readers.hpp"
#include "pipeline/foreign.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/index_keys.hpp"
#include "pipeline/own_output.hpp"
#include "pipeline/terminal.hpp"

namespace tracebraid {
namespace {

void check_inputs(const std::vector<Input>& inputs) {
  if (inputs.empty()) {
    throw UsageError("there is no input. Name a trace file, a folder, an archive or a rig file");
  }
  if (std::ranges::count(inputs, "-", &Input::path) > 1) {
    throw UsageError("standard input (\"-\") can be read only once");
  }
  std::set<std::string> names;
  for (const Input& input : inputs) {
    if (!input.name.empty() && !names.insert(input.name).second) {
      throw UsageError(fmt::format("two inputs are named \"{}\". Give each its own name",
                                   printable(input.name)));
    }
  }
}

/// Lets what the user said of an input hold for a source inside it.
template <typename Value>
void inherit(std::map<std::string, Value>& settings, const std::string& input,
             const std::string& source) {
  if (const auto setting = settings.find(input); setting != settings.end()) {
    settings.emplace(source, setting->second);
  }
}

/// `--metadata` may name the folder that holds the file, as an input may.
std::string metadata_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? path + "/metadata" : path;
}

std::uint64_t size_of(const std::vector<InputFile>& files) {
  std::uint64_t bytes = 0;
  for (const InputFile& file : files) {
    bytes += file.size();
  }
  return bytes;
}

[[noreturn]] void refuse_without_trace(const Gathered& input, const Diagnostics& diagnostics) {
  for (Problem& problem : diagnostics.problems()) {
    if (problem.severity == Severity::damage &&
        (problem.file + "/").starts_with(input.root + "/")) {
      problem.cause = "no trace to read: " + problem.cause;
      refuse(problem);
    }
  }
  const std::vector<InputFile>& files = input.files.empty() ? input.own_outputs : input.files;
  if (files.empty()) {
    refuse({.file = input.root, .cause = "there are no files in it", .advice = "Check the path"});
  }
  const InputFile& largest = *std::ranges::max_element(files, {}, &InputFile::size);
  const ForeignFile foreign = identify_foreign(largest);
  refuse({.file = input.root,
          .cause = input.is_single_file
                       ? fmt::format("no trace to read: it is {}", foreign.what)
                       : fmt::format("no trace to read: its largest file, {}, is {}",
                                     largest.name(), foreign.what),
          .advice = std::string(foreign.advice)});
}

void report_skipped(const Gathered& input, const std::vector<InputFile>& files,
                    Diagnostics& diagnostics) {
  for (const InputFile& file : files) {
    const ForeignFile foreign = identify_foreign(file);
    const bool is_inside = file.name().starts_with(input.root + "/");
    const std::string name = file.name().substr(is_inside ? input.root.size() + 1 : 0);
    // Filed under the input, so that a folder of many such files gives few lines.
    const bool is_harmless = foreign.what == "text" || file.size() == 0;
    diagnostics.report({.severity = is_harmless ? Severity::note : Severity::warning,
                        .code = "input.skipped_file",
                        .file = input.root,
                        .cause = fmt::format("skipped {}: it is {}", name, foreign.what),
                        .advice = foreign.what == "text"
                                      ? "If it is a trace, name it as an input of its own"
                                      : std::string(foreign.advice)});
  }
}

}  // namespace

Options with_rig_files_read(Options options) {
  for (Input& input : std::exchange(options.inputs, {})) {
    options.add(std::move(input));
  }
  return options;
}

ScannedInputs::ScannedInputs(const Options& options, Workers& workers, Diagnostics& diagnostics)
    : users_index_(options.no_cache ? cache::Index() : cache::Index::of_user()),
      originals_(options.protected_files) {
  check_inputs(options.inputs);
  originals_.push_back(metadata_file(options.metadata));
  for (const Image& image : options.images) {
    originals_.push_back(image.path);
  }
  for (const Input& input : options.inputs) {
    scan(input, options, workers, diagnostics);
  }
  const auto check_name = [&](const std::string& name, const std::string& option) {
    if (std::ranges::find(input_names_, name) == input_names_.end()) {
      static_cast<void>(find(name, "--" + option));
    }
  };
  for (const auto& [name, frequency] : options.frequencies) {
    check_name(name, "frequency");
  }
  for (const auto& [name, bits] : options.counter_bits) {
    check_name(name, "counter-bits");
  }
  for (const Setting& setting : options.settings) {
    if (!setting.source.empty()) {
      check_name(setting.source, setting.option);
    }
    originals_.push_back(setting.value);  // It may name a file that a reader has read.
  }
}

void ScannedInputs::scan(const Input& input, const Options& options, Workers& workers,
                         Diagnostics& diagnostics) {
  const Gathered gathered = gather(input.path, scratch_, diagnostics);
  originals_.insert(originals_.end(), gathered.originals.begin(), gathered.originals.end());
  const std::string name = input_names_.emplace_back(
      unused_name(input.name.empty() ? default_name(input.path) : input.name));

  Options& own_options = reader_options_.emplace_back(options);
  own_options.metadata = metadata_file(options.metadata);
  const cache::Index index = index_of_input(users_index_, input, name, gathered, own_options);
  const std::uint64_t bytes = size_of(gathered.files);
  index_ = index_.with(index);
  input_bytes_ += bytes;

  const auto source_name = [&](std::string_view path) {
    const bool is_inside = path.size() > gathered.root.size();
    std::string inner =
        is_inside ? (input.name.empty() ? "" : name + ".").append(last_part(path)) : name;
    inherit(own_options.frequencies, name, inner);
    inherit(own_options.counter_bits, name, inner);
    inherit(own_options.counter_rates, name, inner);
    return inner;
  };
  ReadRequest request{
      gathered.files, gathered.is_single_file, source_name, own_options, workers, diagnostics, name,
      sources_,       index.if_worth(bytes)};
  undo_terminal(request, input.format, scratch_);
  std::vector<std::unique_ptr<Source>> found = read_sources(request, input.format);
  if (found.empty() && !gathered.own_outputs.empty()) {
    std::vector<InputFile> skipped = std::exchange(request.files, gathered.own_outputs);
    found = read_sources(request, input.format);
    std::ranges::move(skipped, std::back_inserter(request.files));
    for (const InputFile& file : gathered.own_outputs) {
      originals_.push_back(file.location());
    }
  } else {
    report_own_outputs(gathered.root, gathered.own_outputs, diagnostics);
  }
  explain_dropped_bytes(gathered.files, diagnostics);
  if (found.empty()) {
    refuse_without_trace(gathered, diagnostics);
  }
  report_skipped(gathered, request.files, diagnostics);
  for (std::unique_ptr<Source>& source : found) {
    source->description.name = found.size() == 1 ? name : unused_name(source->description.name);
    sources_.push_back(std::move(source));
  }
}

std::string ScannedInputs::unused_name(const std::string& wanted) const {
  return first_free_name(wanted, "-", [&](const std::string& name) {
    return std::ranges::none_of(
        sources_, [&](const auto& source) { return source->description.name == name; });
  });
}

std::size_t ScannedInputs::find(const std::string& name, std::string_view option) const {
  std::vector<std::string> names;
  for (const auto& source : sources_) {
    if (source->description.name == name) {
      return names.size();
    }
    names.push_back(source->description.name);
  }
  throw UsageError(printable(fmt::format("{}: no source is named \"{}\". The sources are: {}",
                                         option, name, join(names, ", "))));
}

void ScannedInputs::refuse_as_output(const std::string& path) const {
  std::error_code ignored;
  if (std::ranges::any_of(originals_, [&](const std::string& input) {
        return std::filesystem::equivalent(input, path, ignored);
      })) {
    refuse({.file = path,
            .cause = "this file is an input, so it is not written over",
            .advice = "Name another output"});
  }
  if (std::filesystem::is_directory(path, ignored)) {
    const std::string inside = std::filesystem::canonical(path, ignored) / "";
    if (std::ranges::any_of(originals_, [&](const std::string& input) {
          return std::filesystem::canonical(input, ignored).string().starts_with(inside);
        })) {
      refuse({.file = path,
              .cause = "this folder is not empty, and holds an input",
              .advice = "Name another output"});
    }
  }
}

}  // namespace tracebraid
