#include "pipeline/choose_readers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "pipeline/foreign.hpp"
#include "pipeline/formats.hpp"

namespace tracebraid {
namespace {

/// A file that no reader has taken yet.
struct Unclaimed {
  InputFile file;
  std::map<const Format*, Confidence> scores;
  /// How sure it is that the file is something that no reader reads. It loses against an equal.
  Confidence foreign = Confidence::none;
  const Format* stated = nullptr;
};

Unclaimed score_file(const InputFile& file, const ReadRequest& request,
                     std::string_view stated_format) {
  const std::string head = file.head();
  const Probe probe{file, head, request};
  Unclaimed result{.file = file};
  const std::string stated =
      request.setting(input_format_option, file).value_or(std::string(stated_format));
  if (!stated.empty()) {
    result.stated = &input_format(stated);
    if (result.stated->score(probe) != Confidence::none) {
      result.scores[result.stated] = Confidence::signature;
    }
    return result;
  }
  result.foreign = foreign_confidence(head);
  for (const Format& format : all_formats()) {
    const Confidence score = format.read == nullptr ? Confidence::none : format.score(probe);
    if (score > Confidence::guess || (score == Confidence::guess && request.is_single_file)) {
      result.scores[&format] = score;
    }
    if (score == Confidence::signature) {
      break;  // No later format can beat it.
    }
  }
  return result;
}

/// A stated format gets the files that could be its own or, if there are none, all the others.
void insist_on_stated_formats(std::vector<Unclaimed>& files) {
  std::set<const Format*> served;
  for (const Unclaimed& each : files) {
    if (!each.scores.empty()) {
      served.insert(each.stated);
    }
  }
  for (Unclaimed& each : files) {
    if (each.stated != nullptr && !served.contains(each.stated)) {
      each.scores[each.stated] = Confidence::signature;
    }
  }
}

/// Lets `format` read the files of which it is just so sure, and removes those that it takes.
std::vector<std::unique_ptr<Source>> offer(const Format& format, Confidence level,
                                           std::vector<Unclaimed>& files, ReadRequest& request) {
  const auto has_won = [&](const Unclaimed& each) {
    const auto score = each.scores.find(&format);
    return score != each.scores.end() && score->second == level;
  };
  const auto is_shown = [&](const Unclaimed& each) {
    return has_won(each) || (format.stands_for_folder != nullptr &&
                             (each.stated == nullptr || each.stated == &format));
  };
  if (std::ranges::none_of(files, has_won)) {
    return {};
  }
  request.files.clear();
  for (const Unclaimed& each : files) {
    if (is_shown(each)) {
      request.files.push_back(each.file);
    }
  }
  std::vector<std::unique_ptr<Source>> sources = format.read(request);
  std::set<std::string_view> left;
  for (const InputFile& file : request.files) {
    left.insert(file.name());
  }
  std::erase_if(files, [&](const Unclaimed& each) {
    return is_shown(each) && !left.contains(each.file.name());
  });
  return sources;
}

}  // namespace

const Format& input_format(std::string_view name) {
  std::vector<std::string> names;
  for (const Format& format : all_formats()) {
    if (format.read != nullptr) {
      if (format.name == lower_case(name)) {
        return format;
      }
      names.emplace_back(format.name);
    }
  }
  throw UsageError(fmt::format("cannot read the format \"{}\". Choose one of: {}", printable(name),
                               join(names, ", ")));
}

std::vector<std::unique_ptr<Source>> read_sources(ReadRequest& request,
                                                  std::string_view stated_format) {
  std::vector<Unclaimed> files;
  for (const InputFile& file : request.files) {
    files.push_back(score_file(file, request, stated_format));
  }
  insist_on_stated_formats(files);

  // Keyed by a place in one array, so in the order of the formats.
  std::map<const Format*, std::vector<std::unique_ptr<Source>>> found;
  for (const Confidence level : {Confidence::signature, Confidence::likely, Confidence::guess}) {
    for (const Format& format : all_formats()) {
      std::ranges::move(offer(format, level, files, request), std::back_inserter(found[&format]));
    }
    for (Unclaimed& each : files) {
      if (each.foreign == level) {
        each.scores.clear();
      }
    }
  }

  std::vector<std::unique_ptr<Source>> sources;
  for (auto& [format, its_sources] : found) {
    std::ranges::move(its_sources, std::back_inserter(sources));
  }
  request.files.clear();
  for (const Unclaimed& each : files) {
    if (each.stated != nullptr && sources.empty()) {
      refuse({.file = each.file.name(),
              .cause = fmt::format("it is not in the format \"{}\"", each.stated->name),
              .advice = "State another format, or none: the content mostly tells it"});
    }
    request.files.push_back(each.file);
  }
  return sources;
}

}  // namespace tracebraid
