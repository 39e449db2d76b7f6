#include "tilevm/runtime/sdk/dpu/library/profile.hpp"

#include <dpu_chip_id.h>
#include <dpu_transfer_matrix.h>

#include <strings.h>

#include <cstdlib>

#include "tilevm/runtime/sdk/dpu/library/failure.hpp"
#include "tilevm/runtime/sdk/dpu/library/machine.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::dpu::sdk {
namespace {

// A DPU's id has 16 bits for its rank, and the SDK keeps four of them for the back end.
constexpr std::uint32_t most_ranks = 4096;

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::uint32_t parse_number_in_range(std::string_view key, std::string_view value, std::uint32_t least,
                                    std::uint32_t most) {
  const std::optional<std::uint64_t> result = parse_unsigned(value);
  if (!result || *result < least || *result > most)
    refuse(DPU_ERR_INVALID_PROFILE,
           because("{} is '{}', but must be a number from {} to {}", key, value, least, most));
  return static_cast<std::uint32_t>(*result);
}

bool parse_flag(std::string_view key, std::string_view value) {
  const auto is = [text = std::string(value)](const char* word) {
    return strcasecmp(text.c_str(), word) == 0;
  };
  if (is("false") || is("0")) return false;
  if (!is("true") && !is("1"))
    warn_of_sdk_quirk("the profile", fmt::format("{}={} counts as true", key, value));
  return true;
}

// The other keys tune the SDK's driver, which changes nothing that a program sees.
void apply(Profile& profile, std::string_view key, std::string_view value) {
  if (key == "nrDpusPerRank")
    profile.dpus_per_rank = parse_number_in_range(key, value, 1, MAX_NR_DPUS_PER_RANK);
  if (key == "dispatchOnAllRanks") profile.spreads = parse_flag(key, value);
  if (key == "sgXferEnable") profile.scatter_gather = parse_flag(key, value);
  if (key == "sgXferMaxBlocksPerDpu") profile.max_blocks = parse_number_in_range(key, value, 0, UINT32_MAX);
  if (key == "chipId") {
    // The ids after vD_fpga4 are those of the v1B: see dpu_chip_id.h.
    profile.chip =
        &requested_chip(parse_number_in_range(key, value, 0, UINT8_MAX) > vD_fpga4 ? "v1B" : "v1A");
    profile.fixes_chip = true;
  }
  if (dpu_type_t type{}; key == "backend" && !dpu_type_from_profile_string(std::string(value).c_str(), &type))
    refuse(DPU_ERR_INVALID_PROFILE, because("there is no backend '{}'", value).help("use hw or simulator"));
}

void apply_list(Profile& profile, std::string_view list) {
  for (const std::string& piece : split(list, ",")) {
    const std::string_view item = trimmed(piece);
    if (item.empty()) continue;
    const std::size_t equals = item.find('=');
    if (equals == std::string_view::npos)
      refuse(DPU_ERR_INVALID_PROFILE, because("'{}' in the profile is not of the form key=value", item));
    apply(profile, trimmed(item.substr(0, equals)), trimmed(item.substr(equals + 1)));
  }
}

std::optional<std::uint32_t> size_setting(const char* name, std::uint32_t most) {
  const std::string_view value = trimmed(environment(name));
  return value.empty() ? std::nullopt : std::optional(parse_number_in_range(name, value, 1, most));
}

}  // namespace

Profile read_profile(const char* text) {
  Profile profile{
      .chip = &requested_chip(),
      .ranks = size_setting("TILEVM_DPU_RANKS", most_ranks),
      .dpus_per_rank =
          size_setting("TILEVM_DPUS_PER_RANK", MAX_NR_DPUS_PER_RANK).value_or(MAX_NR_DPUS_PER_RANK)};
  apply_list(profile, environment("UPMEM_PROFILE_BASE"));
  apply_list(profile, text != nullptr ? text : "");
  apply_list(profile, environment("UPMEM_PROFILE"));
  if (profile.max_blocks != 0 && !profile.scatter_gather)
    refuse(DPU_ERR_INVALID_PROFILE, because("sgXferMaxBlocksPerDpu needs sgXferEnable=true"));
  return profile;
}

}  // namespace tilevm::dpu::sdk
