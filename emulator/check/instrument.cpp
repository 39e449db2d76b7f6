#include "tilevm/emulator/check/instrument.hpp"

#include "tilevm/emulator/jit/ir/recorder.hpp"

namespace tilevm::check {
namespace {

void leave_if_outside(jit::Recorder& recorder, Bounds bounds, jit::Value address, Word bytes,
                      Word address_mask) {
  if (bounds.size == 0) return;
  if (bounds.size < bytes) return recorder.leave();
  const jit::Value frame =
      bounds.frame_register != Bounds::no_register ? recorder.read(bounds.frame_register) : 0;
  const jit::Value offset = (address - frame - bounds.begin) & address_mask;
  recorder.leave_if(jit::compute<core::Below>(bounds.size - bytes, offset));
}

}  // namespace

void instrument(jit::Recorder& recorder, const Site& site, const Instrumentation& how) {
  const auto number_of = [&](CheckRegister which) {
    return static_cast<std::uint8_t>(how.first_register + which);
  };
  // An atomic access orders threads, so it must be made in its turn.
  if (site.is_atomic) return recorder.leave();

  // Clearing the bits that have just been tested lets the recorder drop later tests of them.
  const jit::Value undefined = recorder.read(number_of(undefined_mask));
  recorder.leave_if(undefined & site.reads);
  if ((site.reads | site.writes) != 0)
    recorder.write(number_of(undefined_mask), undefined & ~(site.reads | site.writes));

  jit::RegisterSet helper_reads;
  helper_reads.set(number_of(passed_address));
  if (how.tracks_loads) {
    const jit::Value unused = recorder.read(number_of(unused_mask));
    const jit::Value dropped = recorder.read(number_of(dropped_mask));
    const auto [now_unused, now_dropped] = after_tracking_loads(site, unused, dropped);
    if (now_unused != unused) recorder.write(number_of(unused_mask), now_unused);
    if (now_dropped != dropped) recorder.write(number_of(dropped_mask), now_dropped);
  }

  const std::vector<jit::Claim> claims = recorder.claims_of_instruction();
  const auto address_of = [&](const jit::Access& access) {
    return jit::Value(&recorder, access.base) + (access.offset + how.memory_origin);
  };
  for (const jit::Claim& claim : claims)
    leave_if_outside(recorder, site.bounds[0], address_of(claim.access), claim.access.bytes,
                     how.address_mask);
  for (std::size_t index = 0; index < claims.size(); ++index) {
    const jit::Claim& claim = claims[index];
    jit::Helper helper{how.helper_for(claim.access.bytes, claim.stores), &site.accesses.at(index),
                       helper_reads};
    if (how.tracks_loads && !claim.stores)
      helper.read.set(number_of(unused_mask)).set(number_of(dropped_mask));
    recorder.pass(number_of(passed_address), address_of(claim.access) & how.address_mask);
    recorder.call_out(helper);
  }
}

}  // namespace tilevm::check
