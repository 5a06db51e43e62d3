// The section has the messages in blocks, which are read as they are needed, and then all the rest.

#include "pipeline/kept_clocks.hpp"

#include <map>
#include <mutex>

#include "base/cache/packing.hpp"
#include "match/align.hpp"

namespace tracebraid {
namespace {

constexpr std::size_t messages_in_a_kept_block = 1024;

/// Of the class of a message's end, which may not exist until its event is decoded again.
struct ClassOutline {
  std::string name;
  std::vector<std::string> fields;
};

struct SolutionLinks {
  static void pack(auto& out, const clock::Polyline& line) { out(line.knots()); }
  static void unpack(auto& in, clock::Polyline& line) {
    auto knots = in.template next<std::vector<clock::Knot>>();
    in.require(!knots.empty());
    line = clock::Polyline(std::move(knots));
  }

  static void pack(auto& out, const clock::Nominal& nominal) {
    out(clock::Nominal(nominal).parts());
  }
  static void unpack(auto& in, clock::Nominal& nominal) { std::apply(in, nominal.parts()); }

  /// The recipe makes the first two anew, and the messages have their own blocks.
  template <typename T>
  static constexpr bool is_left_out =
      std::is_same_v<T, decltype(Alignment::maps)> ||
      std::is_same_v<T, decltype(Alignment::tree)> || std::is_same_v<T, Messages>;
  template <typename T>
  requires is_left_out<T>
  static void pack(auto& /*out*/, const T& /*value*/) {}
  template <typename T>
  requires is_left_out<T>
  static void unpack(auto& /*in*/, T& /*value*/) {}
};

struct ClassNumbering {
  std::vector<ClassOutline>* outlines;
  std::map<const EventClass*, std::size_t> numbers;

  void pack(auto& out, const EventClass* const& type) {
    const auto [entry, is_new] = numbers.try_emplace(type, numbers.size());
    if (is_new) {
      outlines->push_back({type->name});
      for (const Field& field : type->fields) {
        outlines->back().fields.push_back(field.name);
      }
    }
    out(entry->second);
  }
};

struct NumberedClasses {
  std::span<const EventClass> classes;

  void unpack(auto& in, const EventClass*& type) const {
    const auto number = in.template next<std::size_t>();
    in.require(number < classes.size());
    type = &classes[number];
  }
};

class KeptMessages final : public Messages::Store {
public:
  KeptMessages(cache::Section section, std::size_t count, const std::vector<ClassOutline>& outlines,
               std::function<Messages()> match_again)
      : section_(std::move(section)), count_(count), match_again_(std::move(match_again)) {
    for (const ClassOutline& outline : outlines) {
      classes_.push_back({.name = outline.name});
      for (const std::string& field : outline.fields) {
        classes_.back().fields.push_back({field});
      }
    }
  }

  [[nodiscard]] std::size_t size() const override { return count_; }

  void read(std::size_t first, std::span<Message> into) const override {
    std::vector<Message> block;
    for (std::size_t done = 0; done < into.size(); ++done) {
      const std::size_t place = (first + done) % messages_in_a_kept_block;
      if (done == 0 || place == 0) {
        block = read_block((first + done) / messages_in_a_kept_block);
      }
      into[done] = block.at(place);
    }
  }

private:
  [[nodiscard]] std::vector<Message> read_block(std::size_t number) const {
    std::vector<Message> block;
    if (const std::optional<std::string> bytes = section_.block(number);
        bytes && cache::unpack(*bytes, NumberedClasses{classes_}, block)) {
      return block;
    }
    std::call_once(matches_again_, [this] { matched_again_ = match_again_(); });
    block.clear();
    for (Messages::Iterator next(matched_again_, number * messages_in_a_kept_block);
         next != Messages::end() && block.size() < messages_in_a_kept_block; ++next) {
      block.push_back(*next);
    }
    return block;
  }

  cache::Section section_;
  std::size_t count_;
  std::vector<EventClass> classes_;
  std::function<Messages()> match_again_;  // For a block that turns out to be damaged.
  mutable std::once_flag matches_again_;
  mutable Messages matched_again_;
};

void keep_solution(const cache::Index& index, const clock::Solution& solution,
                   const std::vector<Problem>& problems) {
  cache::SectionWriter section(index);
  const Messages& messages = solution.alignment.messages;
  std::vector<ClassOutline> outlines;
  cache::Packer numbered{ClassNumbering{&outlines}};
  for (auto next = messages.begin(); section.is_on() && next != Messages::end();) {
    numbered.clear();
    std::size_t left = std::min(messages_in_a_kept_block, messages.size() - next.index());
    for (numbered(left); left != 0; --left, ++next) {
      numbered(*next);
    }
    section.add_block(numbered.bytes());
  }
  if (section.is_on()) {
    cache::Packer<SolutionLinks> rest;
    rest(problems, solution.alignment, solution.report, *solution.recipe, messages.size(),
         outlines);
    section.add_block(rest.bytes());
    section.commit();
  }
}

std::optional<clock::Solution> recall_solution(const cache::Index& index,
                                               std::vector<Problem>& problems,
                                               std::function<Messages()> match_again) {
  std::optional<cache::Section> section = index.read();
  const std::optional<std::string> rest = section ? section->last_block() : std::nullopt;
  clock::Solution solution;
  clock::Recipe recipe;
  std::size_t count = 0;
  std::vector<ClassOutline> outlines;
  if (!section || !rest ||
      !cache::unpack(*rest, SolutionLinks(), problems, solution.alignment, solution.report, recipe,
                     count, outlines)) {
    return std::nullopt;
  }
  solution.assemble(std::move(recipe));
  solution.alignment.messages = Messages(
      std::make_shared<KeptMessages>(std::move(*section), count, outlines, std::move(match_again)));
  return solution;
}

}  // namespace

clock::Solution recall_or_align(const cache::Index& index,
                                std::span<const std::unique_ptr<Source>> sources,
                                const Options& options, Workers& workers,
                                Diagnostics& diagnostics) {
  const auto match_again = [sources, &options] {
    Workers alone(1);  // The others may be waiting for these messages.
    Diagnostics known_already;
    return match::align(sources, options, alone, known_already).alignment.messages;
  };
  std::vector<Problem> problems;
  std::optional<clock::Solution> solution = recall_solution(index, problems, match_again);
  if (!solution) {
    Diagnostics found(diagnostics.is_strict());
    solution = match::align(sources, options, workers, found);
    problems = found.problems();
    keep_solution(index, *solution, problems);
  }
  diagnostics.report_all(problems);
  return std::move(*solution);
}

}  // namespace tracebraid
