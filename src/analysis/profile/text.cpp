// A profile as tables for people, and as folded stacks.

#include <fmt/core.h>

#include <algorithm>

#include "analysis/columns.hpp"
#include "analysis/profile/stack_tree.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace tracebraid {
namespace analysis {
namespace {

/// The functions of one thread.
struct FunctionList {
  Profile::Thread thread;
  std::uint64_t weight = 0;
  std::vector<Profile::Function> functions;
};

/// The heaviest first.
std::vector<FunctionList> lists_of(const Profile& profile) {
  std::vector<FunctionList> lists;
  for (const Profile::Thread& thread : profile.threads) {
    lists.push_back({thread});
  }
  for (const Profile::Function& function : profile.functions()) {
    lists[function.thread].weight += function.self;
    lists[function.thread].functions.push_back(function);
  }
  std::ranges::stable_sort(lists, std::greater(), &FunctionList::weight);
  return lists;
}

std::string amount(Profile::Weight weight, std::uint64_t value) {
  return weight == Profile::Weight::time
             ? format_duration(static_cast<std::int64_t>(std::min<std::uint64_t>(value, INT64_MAX)))
             : std::to_string(value);
}

std::string and_more(std::size_t count, std::size_t top, std::string_view noun) {
  return count > top ? fmt::format("... and {}; --top 0 lists all\n",
                                   counted(count - top, fmt::format("more {}", noun)))
                     : "";
}

std::string text_of_list(const Profile& profile, const FunctionList& list, std::size_t top) {
  const bool has_lines = std::ranges::any_of(
      list.functions,
      [&](const Profile::Function& function) { return profile.frames[function.frame].line != 0; });
  Columns table(">>>><<", {"self", "", "total", "", "function", has_lines ? "heaviest line" : ""});
  for (const Profile::Function& function :
       std::span(list.functions).first(std::min(top, list.functions.size()))) {
    const Profile::Frame& frame = profile.frames[function.frame];
    table.add({amount(profile.weight, function.self), percent(function.self, list.weight),
               amount(profile.weight, function.total), percent(function.total, list.weight),
               frame.function + (frame.is_inlined ? " (inlined)" : ""),
               frame.line != 0 ? fmt::format("{}:{}", frame.file, frame.line) : ""});
  }
  const std::string whole =
      profile.weight == Profile::Weight::time
          ? amount(profile.weight, list.weight)
          : counted(list.weight,
                    profile.weight == Profile::Weight::samples ? "sample" : "instruction");
  return fmt::format("{}{}: {}\n{}{}", printable(list.thread.source),
                     list.thread.name.empty() ? "" : ", " + printable(list.thread.name), whole,
                     table.text(), and_more(list.functions.size(), top, "function"));
}

/// Neither reader of the format has a way to escape the separator.
std::string folded_name(std::string_view name) {
  std::string text = name.empty() ? std::string(unknown_function) : printable(name);
  std::ranges::replace(text, ';', ':');
  return text;
}

}  // namespace
}  // namespace analysis

std::string to_text(const Profile& profile, std::size_t top) {
  top = top != 0 ? top : std::numeric_limits<std::size_t>::max();
  const Profile joined = analysis::by_function(profile, true);
  const std::vector<analysis::FunctionList> threads = analysis::lists_of(profile);
  std::vector<std::string> tables;
  for (const analysis::FunctionList& source : analysis::lists_of(joined)) {
    const auto is_own = [&](const auto& list) {
      return list.thread.source == source.thread.source;
    };
    const auto count = static_cast<std::size_t>(std::ranges::count_if(threads, is_own));
    if (count > 1) {
      tables.push_back(analysis::text_of_list(joined, source, top));
    }
    std::size_t listed = 0;
    for (const analysis::FunctionList& thread : threads) {
      if (is_own(thread) && listed++ < top) {
        tables.push_back(analysis::text_of_list(profile, thread, top));
      }
    }
    if (count > top) {
      tables.push_back(analysis::and_more(count, top, "thread"));
    }
  }
  return join(tables, "\n");
}

std::string to_folded(const Profile& profile) {
  const Profile merged = analysis::by_function(profile);
  std::vector<std::string> names;
  for (const Profile::Frame& frame : merged.frames) {
    names.push_back(";" + analysis::folded_name(frame.function));
  }
  std::map<std::string, std::uint64_t> lines;
  std::vector<std::uint32_t> frames;
  for (std::uint32_t leaf = 0; leaf < merged.nodes.size(); ++leaf) {
    if (merged.nodes[leaf].self == 0) {
      continue;
    }
    for (std::uint32_t node = leaf; node != Profile::Node::root; node = merged.nodes[node].parent) {
      frames.push_back(merged.nodes[node].frame);
    }
    const Profile::Thread& thread = merged.threads[merged.nodes[leaf].thread];
    std::string stack =
        analysis::folded_name(thread.source) + ";" + analysis::folded_name(thread.name);
    for (; !frames.empty(); frames.pop_back()) {
      stack += names[frames.back()];
    }
    lines[std::move(stack)] += merged.nodes[leaf].self;
  }
  std::string text;
  for (; !lines.empty(); lines.erase(lines.begin())) {
    text += fmt::format("{} {}\n", lines.begin()->first, lines.begin()->second);
  }
  return text;
}

}  // namespace tracebraid
