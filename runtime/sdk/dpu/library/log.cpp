// Reading what a DPU printed.

#include "tilevm/emulator/dpu/log.hpp"

#include <dpu.h>
#include <dpu_log.h>
#include <dpu_log_internals.h>
#include <dpu_management.h>

#include "tilevm/runtime/sdk/dpu/library/program.hpp"

namespace tilevm::dpu::sdk {
namespace {

template <class Write>
dpu_error_t write_log(std::string_view call, dpu_t* dpu, const Write& write) {
  return guarded(call, [&] {
    const RankLock lock{Selection(dpu)};
    if (!dpu->program || dpu->program->printf_buffer_address < 0)
      refuse(DPU_ERR_LOG_CONTEXT_MISSING,
             because("the DPU has no log, since it holds no program that prints"));
    const Log log = dpu->core->log();
    write(log.text);
    if (log.overflowed)
      refuse(DPU_ERR_LOG_BUFFER_TOO_SMALL, log_overflow(Severity::error, dpu->core->number()));
  });
}

}  // namespace
}  // namespace tilevm::dpu::sdk

using namespace tilevm::dpu::sdk;

dpu_error_t dpulog_read_for_dpu(dpu_t* dpu, FILE* stream) {
  return write_log(__func__, dpu, [&](const std::string& text) {
    std::fwrite(text.data(), 1, text.size(), &required(stream, "the stream"));
  });
}

dpu_error_t dpulog_read_for_dpu_(dpu_t* dpu, dpu_log_print_fct_t print, void* argument) {
  return write_log(__func__, dpu, [&](const std::string& text) {
    const dpu_error_t status = required(print, "the print function")(argument, "%s", text.c_str());
    if (status != DPU_OK) throw Failure{status};
  });
}

dpu_error_t dpu_log_read(dpu_set_t dpu, FILE* stream) {
  const dpu_error_t status = guarded(__func__, [&] {
    std::fprintf(&required(stream, "the stream"), DPU_LOG_FORMAT_HEADER,
                 dpu_get_id(&Selection(dpu).only_dpu()));
  });
  return status != DPU_OK ? status : dpulog_read_for_dpu(dpu.dpu, stream);
}
