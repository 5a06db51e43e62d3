#include "hardware/flow/flow.hpp"

namespace tracebraid::coresight {

Flow::Flow(const Memory& memory, const FlowRules& rules, Record record, const Hosting* hosting)
    : record_(record),
      return_stack_(rules.return_stack),
      hosting_(record == Record::timestamps ? nullptr : hosting),
      code_(memory, rules.blocks) {}

std::optional<Place> Flow::place() const {
  return block_ == &lost_ || block_ == &awaiting_ ? std::nullopt : std::optional(block_->start);
}

void Flow::go_to(Place place) {
  if (record_ == Record::timestamps) {
    return;
  }
  Block* target = code_.at(place);
  if (block_ == &awaiting_) {
    arrive(target);
    return;
  }
  if (block_ == &lost_) {
    add(Step::Kind::resume, 0, place.address);
  }
  block_ = target;
}

void Flow::leave_block(bool taken) {
  if (!is_ready()) {
    return;
  }
  Block& block = *block_;
  if (execute(block, taken)) {
    follow(block, taken);
  }
}

void Flow::leave_block_for(Place target) {
  if (is_ready()) {
    Block& block = *block_;
    if (!execute(block, true)) {
      // Lost, until just below.
    } else if (block.last.waypoint == Waypoint::indirect) {
      if (block.next[1] == nullptr || block.next[1]->start != target) {
        block.next[1] = code_.at(target);
      }
      depart(block);
      arrive(block.next[1]);
      return;
    } else if (block.last.waypoint != Waypoint::direct || block.last.target == target) {
      follow(block, true);
    } else {
      lose(Break::wrong_image, block.last_address());
    }
  }
  go_to(target);
}

void Flow::run_to(std::uint64_t address) {
  pop_target();
  const std::optional<Place> start = place();
  // The instruction that an address points into may have run already.
  if (!start || start->address - address < 4) {
    return;
  }
  if (address < start->address) {
    lose(Break::wrong_image, start->address);
    return;
  }
  const Block block = code_.walk(*start, {.at_waypoint = false, .bytes = address - start->address});
  if (execute(block, true)) {
    block_ = code_.at(block.after());
  }
}

void Flow::run(const WalkLimit& limit, bool taken) {
  if (!is_ready()) {
    return;
  }
  Block block = code_.walk(block_->start, limit);
  if (execute(block, taken)) {
    follow(block, taken);
  }
}

void Flow::run_unseen(std::uint64_t instructions) {
  pop_target();
  lose(Break::discarded, 0);
  work_.instructions += instructions;
  pass_over(instructions);
}

/// Counts a step to a waypoint that gives no range, with the instructions that are known of it.
void Flow::pass_over(std::uint64_t instructions) {
  if (record_ != Record::ranges) {
    return;
  }
  const bool goes_on = !tape_->steps.empty() && tape_->steps.back().kind == Step::Kind::unfollowed;
  Step& step = goes_on ? tape_->steps.back() : add(Step::Kind::unfollowed);
  ++step.address;
  step.other += instructions;
}

/// Whether `block_` is what runs next.
inline bool Flow::is_ready() {
  if (block_ == &awaiting_) [[unlikely]] {
    pop_target();
    if (block_ == &awaiting_) {
      lose(Break::missing_address, departure_.from);
    }
  }
  if (block_ == &lost_) [[unlikely]] {
    returns_.forget();
    work_.instructions += record_ == Record::timestamps ? 1 : 0;
    pass_over();
    return false;
  }
  return true;
}

/// Counts and records the instructions, and returns whether the last is the one that was sought.
inline bool Flow::execute(const Block& block, bool taken) {
  if (block.ending == Block::End::too_long) [[unlikely]] {
    lose(Break::wrong_image, block.start.address);
    return false;
  }
  work_.instructions += block.instructions;
  if (record_ == Record::ranges && block.instructions != 0) {
    Step& range = add(Step::Kind::range, block.instructions, block.start.address, block.end);
    range.flag = taken;
    range.isa = block.start.isa;
  }
  if (block.ending != Block::End::complete) [[unlikely]] {
    lose(block.ending == Block::End::unknown_isa ? Break::unknown_isa : Break::missing_memory,
         block.end);
    if (block.instructions == 0) {
      pass_over();
    }
    return false;
  }
  return true;
}

inline void Flow::follow(Block& block, bool taken) {
  const Instruction& last = block.last;
  if (taken && last.waypoint == Waypoint::indirect) {
    depart(block);
    if (return_stack_ == ReturnStack::on_atom) {
      pop_target();
    }
    return;
  }
  const bool branches = taken && last.waypoint == Waypoint::direct;
  Block*& next = block.next[taken ? 1 : 0];
  if (next == nullptr) [[unlikely]] {
    next = code_.at(branches ? last.target : block.after());
  }
  block_ = next;
  if (branches && last.purpose == Purpose::call) {
    call(*next, block.after());
    if (record_ == Record::calls && last.target != block.after()) {
      block.next[0] = code_.at(block.after());
      block.shortcut = Block::Shortcut::call;
    }
  } else if (branches && next->starts_function && next->function != block.last_function) {
    add(Step::Kind::tail_call, next->function, next->start.address);
  } else if (record_ != Record::ranges) {
    block.quiet[taken ? 1 : 0] = next;
  }
}

inline void Flow::call(const Block& callee, Place after) {
  if (return_stack_ != ReturnStack::none) {
    returns_.push(code_.at(after));
  }
  // A link to the very next instruction only reads the program counter.
  if (callee.start != after || callee.starts_function) [[likely]] {
    add(Step::Kind::call, callee.function, callee.start.address, after.address);
  }
}

inline void Flow::depart(Block& block) {
  if (record_ == Record::calls && block.last.purpose == Purpose::function_return) {
    block.shortcut = Block::Shortcut::function_return;
  } else if (record_ == Record::calls && block.last.purpose == Purpose::call &&
             block.shortcut == Block::Shortcut::none) {
    block.next[0] = code_.at(block.after());
    block.shortcut = Block::Shortcut::indirect_call;
  }
  block_ = &awaiting_;
  departure_ = {block.last.purpose, block.last_function, block.last_address(), block.after()};
  if (block.last.purpose == Purpose::exception_return) [[unlikely]] {
    add(Step::Kind::exception_return);
    returned_at_ = work_.instructions;
  }
}

inline void Flow::arrive(Block* target) {
  block_ = target;
  const std::uint64_t address = target->start.address;
  if (departure_.purpose == Purpose::function_return) {
    add(Step::Kind::function_return, departure_.function, address, departure_.from);
  } else if (departure_.purpose == Purpose::call) {
    call(*target, departure_.after);
  } else if (departure_.purpose == Purpose::jump &&
             (target->function != departure_.function || target->function == no_function)) {
    add(Step::Kind::jump, target->function, address).flag = target->starts_function;
  }
}

void Flow::pop_target() {
  if (block_ != &awaiting_ || return_stack_ == ReturnStack::none) {
    return;
  }
  if (returns_.empty()) [[unlikely]] {
    lose(returns_.is_whole() ? Break::wrong_image : Break::unknown_return, departure_.from);
  } else {
    arrive(returns_.pop());
  }
}

void Flow::forget_place() { block_ = &lost_; }

void Flow::exception(std::uint32_t number, std::string_view name,
                     std::optional<std::uint64_t> return_address) {
  if (const std::optional<Place> next = place(); next && !return_address) {
    return_address = next->address;
  }
  add(Step::Kind::exception, number, return_address.value_or(0), add_name(name)).flag =
      return_address.has_value();
  block_ = &lost_;
  returned_at_.reset();
}

void Flow::exception_return() {
  if (returned_at_ != work_.instructions) {
    add(Step::Kind::exception_return);
  }
  returned_at_.reset();
  // An M-profile handler ends in what looks like a function's return.
  departure_.purpose = Purpose::exception_return;
}

Task Flow::find_task(const Context& context) {
  const Share& share = *piece_->share;
  if (!hosting_->conversion) {
    return hosting_->task_at(context, share, share.instant);
  }
  const Processes::Instant now = std::max(host_time_, share.start.value_or(0));
  const Task task = hosting_->task_at(context, share, now);
  task_ends_ = hosting_->host->processes->next_change(task.pid, now);
  return task;
}

void Flow::set_context(Context context) {
  context.task.reset();
  if (hosting_ != nullptr && context != Context()) {
    context.task = find_task(context);
  }
  if (context == context_) {
    return;
  }
  context_ = context;
  add(Step::Kind::context, 0, 0, tape_->contexts.size());
  tape_->contexts.push_back(context);
  code_.select(context);
  relink(false);
}

/// Finds the blocks that are held anew, because another context may see other code.
void Flow::relink(bool clears_code) {
  const std::optional<Place> next = place();
  const std::vector<Place> returns = returns_.places();
  if (clears_code) {
    code_.clear();
  }
  block_ = next ? code_.at(*next) : block_;
  returns_.relink(returns, code_);
}

void Flow::timestamp(const Timestamp& timestamp) {
  add(Step::Kind::timestamp, timestamp.clock_changed ? 1 : 0, timestamp.value).flag =
      timestamp.is_complete;
  if (hosting_ != nullptr && hosting_->conversion && timestamp.is_complete) {
    host_time_ = hosting_->conversion->nanoseconds(timestamp.value);
    if (host_time_ >= task_ends_) {
      set_context(context_);
    }
  }
}

Slot* Flow::event(const EventClass& type, bool at_timestamp) {
  add(Step::Kind::event, 0, 0, tape_->events.rows.size()).flag = at_timestamp;
  return tape_->events.add(type, 0, no_clock, {});
}

void Flow::forget_way() {
  block_ = &lost_;
  returns_.forget();
  returned_at_.reset();
}

void Flow::lose(Break reason, std::uint64_t address, const std::uint8_t* at) {
  add(Step::Kind::gap, static_cast<std::uint32_t>(reason), address, file_offset(at));
  forget_way();
}

void Flow::gap(Break reason, const std::uint8_t* at) {
  lose(reason, place().value_or(Place()).address, at);
}

void Flow::damage(const std::uint8_t* at, std::string_view cause) {
  add(Step::Kind::damage, 0, add_name(cause), file_offset(at));
  forget_way();
}

void Flow::skip_damage(Bytes bytes, std::string_view cause) {
  damage(bytes.data(), cause);
  skipped(bytes);
}

void Flow::unfinished(Bytes packet) {
  damage(packet.data(), "the trace ends inside a packet");
  tape_->steps.back().flag = true;
  skipped(packet);
}

void Flow::skipped(Bytes bytes) {
  if (!bytes.empty()) {
    add(Step::Kind::skipped, 0, bytes.size(), file_offset(bytes.data()));
  }
}

std::uint64_t Flow::file_offset(const std::uint8_t* at) const {
  return at == nullptr ? no_offset : piece_->file_offset_of(at);
}

std::uint32_t Flow::add_name(std::string_view name) {
  if (tape_->names.empty() || tape_->names.back() != name) {
    tape_->names.emplace_back(name);
  }
  return static_cast<std::uint32_t>(tape_->names.size() - 1);
}

Flow::State Flow::state() const {
  const bool has_returns = return_stack_ != ReturnStack::none;
  return {.place = place(),
          .departure = awaits_target() ? std::optional(departure_) : std::nullopt,
          .returns = has_returns ? returns_.places() : std::vector<Place>(),
          .has_all_returns = has_returns && returns_.is_whole(),
          .context = context_,
          .has_just_returned = returned_at_ == work_.instructions,
          .host_time = host_time_};
}

void Flow::reset() {
  forget_way();
  context_ = {};
  host_time_ = 0;
  code_.select(context_);
}

void Flow::begin_tape(Tape& tape, const Piece& piece) {
  tape_ = &tape;
  piece_ = &piece;
  tape.share = piece.share;
  returned_at_ =
      returned_at_ == work_.instructions ? std::optional(tape.work.instructions) : std::nullopt;
  work_ = tape.work;
  if (!code_.make_room()) {
    relink(true);
  }
}

void Flow::end_tape() { tape_->work = work_; }

}  // namespace tracebraid::coresight
