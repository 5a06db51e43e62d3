#include "analysis/profile/range_frames.hpp"

#include <algorithm>

#include "analysis/profile/stack_tree.hpp"

namespace tracebraid::analysis {
namespace {

bool is_same_place(const SourceFrame& one, const SourceFrame& other) {
  return one.function == other.function && one.file == other.file && one.line == other.line;
}

RangePart part_at(const std::vector<SourceFrame>& frames) {
  RangePart part;
  for (const SourceFrame& frame : frames) {
    part.frames.push_back({std::string(frame.function.empty() ? unknown_function : frame.function),
                           std::string(frame.file), frame.line, !part.frames.empty()});
  }
  return part;
}

}  // namespace

std::vector<RangePart> parts_of(const CodeRange& range, Images& images, bool shows_inlined) {
  const Program* program = range.image.empty() ? nullptr : &images.open(range.image);
  if (program == nullptr || program->debug_info() == nullptr) {
    RangePart whole{.instructions = range.instructions};
    if (!range.function.empty()) {
      whole.frames.push_back({range.function});
    }
    return {whole};
  }
  std::vector<ListedInstruction> listing = instructions_of(*program, range.span);
  if (listing.size() != range.instructions) {
    // Only a dump has the code, so the instructions are taken to be of one size.
    listing.resize(range.instructions);
    for (std::uint64_t index = 0; index < listing.size(); ++index) {
      listing[index].address =
          range.span.start + (range.span.end - range.span.start) * index / listing.size();
    }
  }
  std::vector<RangePart> parts;
  std::vector<SourceFrame> last;
  for (const ListedInstruction& instruction : listing) {
    std::vector<SourceFrame> frames = program->frames_at(instruction.address);
    frames.resize(shows_inlined ? frames.size() : std::min<std::size_t>(frames.size(), 1));
    if (parts.empty() || !std::ranges::equal(frames, last, is_same_place)) {
      parts.push_back(part_at(frames));
      last = std::move(frames);
    }
    ++parts.back().instructions;
  }
  return parts;
}

}  // namespace tracebraid::analysis
