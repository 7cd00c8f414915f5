// fake-gpu-user DEVICE [MEBIBYTES]: takes a CUDA device, prints "slot N", and computes until the driver fails.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

template <class... Args>
int call(void* library, const char* name, Args... args) {
    return reinterpret_cast<int (*)(Args...)>(dlsym(library, name))(args...);
}

}  // namespace

int main(int argc, char** argv) {
    void* cuda = dlopen("libcuda.so.1", RTLD_NOW);
    if (argc < 2 || !cuda) return 2;
    void* context = nullptr;
    static void* memory = nullptr;  // held to the end
    int error = call(cuda, "cuInit", 0U);
    if (error == 0) error = call(cuda, "cuCtxCreate_v2", &context, 0U, int(std::strtol(argv[1], nullptr, 10)));
    if (error == 0 && argc > 2) error = call(cuda, "cuMemAlloc_v2", &memory, std::strtoul(argv[2], nullptr, 10) << 20);
    if (error == 0) std::printf("slot %d\n", call(cuda, "fake_current_slot"));
    std::fflush(stdout);
    while (error == 0) {
        usleep(20'000);
        error = call(cuda, "cuCtxSynchronize");
    }
    const char* name = "";
    call(cuda, "cuGetErrorName", error, &name);
    std::fprintf(stderr, "%s\n", name);
    return 1;
}
