// The two C functions that tilevm_ffi.py calls through ctypes. They use nothing of Python's, so one build
// serves every version of it. They are not part of the library's public interface.

#include "tilevm/runtime/python/functions.hpp"
#include "tilevm/support/diagnostic.hpp"
#include "tilevm/tilevm.hpp"

namespace tilevm::python {
namespace {

const Functions& all_functions() {
  // Never destroyed, since another Python thread may still be in a call when the process exits.
  static const Functions* const functions = [] {
    auto* table = new Functions;
    add_library_functions(*table);
    add_wafer_functions(*table);
    return table;
  }();
  return *functions;
}

// Gives ["result", value], or the kind of error and its message.
Json reply_to(const char* name, const char* arguments) {
  try {
    return Json::array({"result", all_functions().call(name, Json::parse(arguments))});
  } catch (const RaisedInPython&) {
    return Json::array({"result", nullptr});
  } catch (const GuestFault& error) {
    return Json::array({"fault", error.what()});
  } catch (const UsageError& error) {
    return Json::array({"usage", error.what()});
  } catch (const Error& error) {
    return Json::array({"usage", error.what()});
  } catch (const BadArgument& error) {
    return Json::array({"type", error.what()});
  } catch (const Json::exception& error) {
    return Json::array({"type", error.what()});
  } catch (const std::bad_alloc& error) {
    return Json::array({"memory", error.what()});
  } catch (const std::exception& error) {
    return Json::array({"other", error.what()});
  }
}

}  // namespace
}  // namespace tilevm::python

// Calls a function with a JSON list of arguments. The reply, also JSON, lasts until this thread's next call.
extern "C" const char* tilevm_python_call(const char* name, const char* arguments) {
  using tilevm::python::Json;
  thread_local std::string reply;
  // A message may quote a file or its name, which need not be UTF-8.
  reply = tilevm::python::reply_to(name, arguments).dump(-1, ' ', false, Json::error_handler_t::replace);
  return reply.c_str();
}

// Gives up an object that a call returned.
extern "C" void tilevm_python_release(void* object) { delete static_cast<std::any*>(object); }
