/* This and nesting.cpp are the only C++: Clang has no C interface that generates code. */
#include "compiler/frontend/clang.h"

#include "compiler/frontend/nesting.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace
{

namespace vfs = llvm::vfs;

/* The real files, with each look reported. */
class WatchedFiles : public vfs::ProxyFileSystem
{
  public:
    explicit WatchedFiles(const clang_job &watcher)
        : ProxyFileSystem(vfs::getRealFileSystem()), job(watcher)
    {
    }

    /* What is missing shows as an empty folder, so that Clang goes on to look for files in it. */
    llvm::ErrorOr<vfs::Status> status(const llvm::Twine &path) override
    {
        auto found = ProxyFileSystem::status(path);
        if (found && found->isDirectory())
            return found;
        report(path);
        if (found)
            return found;
        return vfs::Status(path, vfs::getNextVirtualUniqueID(), {}, 0, 0, 0,
                           llvm::sys::fs::file_type::directory_file, llvm::sys::fs::all_all);
    }

    /* Reading a device or a pipe might never end. */
    llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine &path) override
    {
        report(path);
        auto found = ProxyFileSystem::status(path);
        if (!found || !found->isRegularFile())
            return std::make_error_code(std::errc::no_such_file_or_directory);
        return ProxyFileSystem::openFileForRead(path);
    }

  private:
    void report(const llvm::Twine &path)
    {
        llvm::SmallString<256> absolute;
        path.toVector(absolute);
        if (!makeAbsolute(absolute))
            job.depend(job.user, absolute.c_str());
    }

    const clang_job &job;
};

class ClockWatcher : public clang::PPCallbacks
{
  public:
    explicit ClockWatcher(bool &result) : read_clock(result)
    {
    }

    void MacroExpands(const clang::Token &name, const clang::MacroDefinition &definition,
                      clang::SourceRange, const clang::MacroArgs *) override
    {
        if (!definition.getMacroInfo()->isBuiltinMacro())
            return;
        llvm::StringRef text = name.getIdentifierInfo()->getName();
        read_clock |= text.starts_with("__TIME") || text == "__DATE__";
    }

  private:
    bool &read_clock;
};

class Action : public clang::EmitLLVMOnlyAction
{
  public:
    Action(llvm::LLVMContext *context, clang_job &owner) : EmitLLVMOnlyAction(context), job(owner)
    {
    }

    bool BeginSourceFileAction(clang::CompilerInstance &compiler) override
    {
        compiler.getPreprocessor().addPPCallbacks(std::make_unique<ClockWatcher>(job.read_clock));
        nesting_watch_tokens(compiler.getPreprocessor());
        return EmitLLVMOnlyAction::BeginSourceFileAction(compiler);
    }

    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                          llvm::StringRef file) override
    {
        std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
        consumers.push_back(nesting_watch_types());
        consumers.push_back(EmitLLVMOnlyAction::CreateASTConsumer(compiler, file));
        if (!consumers.back())
            return nullptr;
        return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
    }

  private:
    clang_job &job;
};

llvm::IntrusiveRefCntPtr<vfs::FileSystem> file_system(const clang_job &job)
{
    auto layers = llvm::makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
        llvm::makeIntrusiveRefCnt<WatchedFiles>(job));
    auto memory = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
    layers->pushOverlay(memory);
    for (const clang_file &file : llvm::ArrayRef(job.files, job.file_count))
        memory->addFile(file.path, 0, llvm::MemoryBuffer::getMemBuffer({file.text, file.size}));
    return layers;
}

} // namespace

LLVMModuleRef clang_compile(struct clang_job *job)
{
    std::string text;
    llvm::raw_string_ostream log(text);
    clang::CompilerInstance compiler;
#if LLVM_VERSION_MAJOR >= 22
    compiler.setVirtualFileSystem(file_system(*job));
    compiler.createFileManager();
    auto *printer = new clang::TextDiagnosticPrinter(log, compiler.getDiagnosticOpts());
#else
    compiler.createFileManager(file_system(*job));
    auto *printer = new clang::TextDiagnosticPrinter(log, &compiler.getDiagnosticOpts());
#endif
    compiler.createDiagnostics(printer, false);
    bool parsed = clang::CompilerInvocation::CreateFromArgs(
        compiler.getInvocation(), {job->arguments, job->argument_count}, compiler.getDiagnostics());
    compiler.createDiagnostics(printer); /* again, for the options about warnings */
    compiler.setVerboseOutputStream(log);

    Action action(llvm::unwrap(job->context), *job);
    bool compiled = parsed && compiler.ExecuteAction(action);
    fwrite(text.data(), 1, text.size(), job->log);
    return compiled ? llvm::wrap(action.takeModule().release()) : nullptr;
}
