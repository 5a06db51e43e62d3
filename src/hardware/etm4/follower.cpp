#include "hardware/etm4/follower.hpp"

#include "hardware/event_classes.hpp"

namespace tracebraid::coresight::etm4 {
namespace {

struct Classes {
  EventClass event{"etm_event", {number_field("number")}};
  EventClass instrumentation{"instrumentation",
                             {number_field("exception_level"), hex_field("value")}};
  EventClass transaction{"transaction", {text_field("state")}};
};

const Classes& classes() {
  static const Classes instance;
  return instance;
}

/// On M-profile, such a "return address" says that the exception was chained onto a return.
constexpr std::uint64_t lowest_exc_return = 0xFF000000;
constexpr std::uint64_t longest_instruction = 4;

}  // namespace

void Follower::follow(const Packet& element) {
  using enum Packet::Kind;
  switch (element.kind) {
    case atoms:
      if (awaits_handler_) {
        flow_->gap(Break::missing_handler);
      }
      begin_p0();
      flow_->atoms(element.atoms.taken, element.atoms.count);
      break;
    case address: arrive(element); break;
    case source_address:
      begin_p0();
      if (has_context_) {
        run_through(place_of(*element.address));
      }
      break;
    case q:
      begin_p0();
      flow_->pop_target();
      if (element.flag) {
        open_q_ = element.count;
      } else {
        flow_->gap(Break::discarded);
      }
      arrive(element);
      break;
    case exception: take_exception(element); break;
    case exception_return: flow_->exception_return(); break;
    case trace_on:
      finish();
      target_waits_ = awaits_handler_ = false;
      if (!std::exchange(is_interrupted_, false)) {
        flow_->gap(Break::trace_off);
      }
      break;
    case trace_info: flow_->clear_return_stack(); break;
    case timestamp: flow_->timestamp({.value = element.value}); break;
    case unseen:
      target_waits_ = awaits_handler_ = false;
      flow_->forget_place();
      break;
    default: record(element); break;
  }
}

void Follower::record(const Packet& element) {
  using enum Packet::Kind;
  const auto transaction = [&](std::string_view state) {
    add_event(*flow_, classes().transaction, {flow_->event_values().store(state)});
  };
  switch (element.kind) {
    case event:
      for (unsigned number = 0; number < 4; ++number) {
        if ((element.count >> number & 1U) != 0) {
          add_event(*flow_, classes().event, {number});
        }
      }
      break;
    case instrumentation:
      add_event(*flow_, classes().instrumentation, {element.count, element.value});
      break;
    case transaction_start: transaction("start"); break;
    case transaction_commit: transaction("commit"); break;
    case transaction_failure:
      transaction("failure");
      flow_->forget_place();
      break;
    default: break;
  }
}

void Follower::interrupt(Break reason, const std::uint8_t* at) {
  flow_->gap(reason, at);
  target_waits_ = awaits_handler_ = false;
  is_interrupted_ = true;
}

void Follower::forget() {
  *this = Follower(config_, *flow_);
  flow_->set_context({});
}

void Follower::finish() {
  if (const auto instructions = std::exchange(open_q_, std::nullopt)) {
    flow_->run_unseen(*instructions);
  }
}

void Follower::begin_p0() {
  finish();
  target_waits_ = awaits_handler_ = false;
  is_interrupted_ = false;
}

void Follower::arrive(const Packet& element) {
  awaits_handler_ = awaits_handler_ && !element.address;
  if (element.address && open_q_) {
    run_q(*std::exchange(open_q_, std::nullopt), place_of(*element.address));
  }
  if (element.context) {
    change_context(*element.context);
  }
  if (element.address && has_context_) {
    go_to(*element.address);
  } else if (element.address) {
    target_ = *element.address;
    target_waits_ = true;
  }
}

void Follower::change_context(const ContextUpdate& update) {
  Context context = update.context;
  context.vmid = context.vmid ? context.vmid : flow_->context().vmid;
  context.context_id = context.context_id ? context.context_id : flow_->context().context_id;
  if (config_.is_m_profile) {
    context.exception_level.reset();  // The bits tell the mode there, and 2 is not Hyp.
  }
  flow_->set_context(context);

  // An address may come before the context that tells how to read the code there.
  const bool must_reread = update.is_64_bit != is_64_bit_ && flow_->place() == place_of(target_);
  is_64_bit_ = update.is_64_bit;
  has_context_ = true;
  if (std::exchange(target_waits_, false) || must_reread) {
    go_to(target_);
  }
}

void Follower::take_exception(const Packet& element) {
  if (element.flag) {
    arrive(element);
  }
  begin_p0();
  std::optional<std::uint64_t> return_address;
  if (element.address) {
    if (!element.flag && element.context) {
      change_context(*element.context);
    }
    return_address =
        has_context_ ? place_of(*element.address).address : *element.address & ~Address{1};
    const bool is_reset = element.count == (config_.is_m_profile ? 1 : 0);
    if (!is_reset && !(config_.is_m_profile && *return_address >= lowest_exc_return)) {
      // With no instruction walked since the trace gave the place, the image has no part in it.
      const Place given = place_of(target_);
      if (flow_->place() == given && given.address > *return_address &&
          given.address - *return_address >= longest_instruction) {
        flow_->gap(Break::contradiction);
      } else {
        flow_->run_to(*return_address);
      }
    }
  }
  flow_->exception(element.count, exception_name(config_, element.count), return_address);
  awaits_handler_ = true;
}

// The instruction at `source` was taken, and no waypoint on the way there was.
void Follower::run_through(Place source) {
  flow_->pop_target();
  const std::optional<Place> start = flow_->place();
  if (start && start->address <= source.address) {
    flow_->run({.at_waypoint = false, .bytes = source.address - start->address + 1}, true);
    return;
  }
  if (start) {
    flow_->gap(Break::wrong_image);
  }
  flow_->go_to(source);
  flow_->atom(true);
}

// A Q element only counts. The way is still known if no branch comes before its last instruction.
void Follower::run_q(std::uint32_t instructions, Place next) {
  if (instructions == 0) {
    return;
  }
  std::optional<Place> place = flow_->place();
  for (std::uint32_t left = instructions; place;) {
    const Block block = flow_->code().walk(*place, {.instructions = left});
    const bool branches = block.last.waypoint >= Waypoint::direct;
    left -= block.instructions;
    if (block.ending != Block::End::complete || (left != 0 && branches)) {
      break;
    }
    if (left == 0) {
      const bool goes_on = block.after() == next;
      if (!goes_on && !branches) {
        break;
      }
      flow_->run({.at_waypoint = false, .instructions = instructions},
                 !goes_on || !branches || block.last.target == next);
      return;
    }
    place = block.after();
  }
  flow_->run_unseen(instructions);
}

}  // namespace tracebraid::coresight::etm4
