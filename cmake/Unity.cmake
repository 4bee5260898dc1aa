# Reading the library headers takes longer than compiling most of our files, so each folder's files
# are compiled as one. Their file-local names must therefore differ.
#
# unite(<variable>) replaces the sources in <variable>. Those that Highway reads again stay apart,
# and so do those with Eigen's solvers.
function(unite variable)
    set(united "")
    set(folders "")
    foreach(source IN LISTS ${variable})
        file(STRINGS ${source} again REGEX "define HWY_TARGET_INCLUDE" LIMIT_COUNT 1)
        file(STRINGS ${source} solvers REGEX "include <Eigen/(Cholesky|Eigenvalues)" LIMIT_COUNT 1)
        if(solvers AND SANITIZERS)
            # Optimising their instrumented templates would take a quarter of the build.
            set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS -O0)
        endif()
        if(again OR solvers)
            list(APPEND united ${source})
            continue()
        endif()
        get_filename_component(folder ${source} DIRECTORY)
        get_filename_component(folder ${folder} NAME)
        list(APPEND folders ${folder})
        string(APPEND text_${folder} "#include \"${source}\" // NOLINT(*-suspicious-include)\n")
    endforeach()
    list(REMOVE_DUPLICATES folders)
    foreach(folder IN LISTS folders)
        # By this name, Clang's analyzer knows to follow the includes.
        set(unit ${CMAKE_CURRENT_BINARY_DIR}/UnifiedSource-${variable}-${folder}.cc)
        file(CONFIGURE OUTPUT ${unit} CONTENT "${text_${folder}}" @ONLY)
        list(APPEND united ${unit})
    endforeach()
    set(${variable} ${united} PARENT_SCOPE)
endfunction()
