! DTL for Fortran 2018: arrays, transfers and atomics.
!
! Each name means what it does in <dtl.h>. Sizes and offsets are in bytes, of kind c_size_t, and
! offsets and ranks count from 0. An array is a type(c_ptr); c_f_pointer turns its dtl_data into a
! Fortran array. Where C takes NULL, leave the argument out.
module dtl
    use, intrinsic :: iso_c_binding, only: c_char, c_f_pointer, c_int, c_int64_t, c_loc, c_ptr, &
                                           c_ptrdiff_t, c_size_t
    implicit none
    ! gfortran 12 crashes on a c_loc that reaches a program through another module.
    private :: c_char, c_f_pointer, c_int, c_int64_t, c_loc, c_ptr, c_ptrdiff_t, c_size_t, from_c

    enum, bind(c)
        enumerator :: DTL_OK, DTL_ERR_INVALID, DTL_ERR_STATE, DTL_ERR_CONFIG, DTL_ERR_NO_MEMORY
        enumerator :: DTL_ERR_NOT_COMMITTED, DTL_ERR_RANGE, DTL_ERR_STALE, DTL_ERR_TOO_LARGE
        enumerator :: DTL_ERR_TIMEOUT, DTL_ERR_MISMATCH, DTL_ERR_UNSUPPORTED, DTL_ERR_SYSTEM
        enumerator :: DTL_ERR_MPI
    end enum

    enum, bind(c)
        enumerator :: DTL_PAGES_DEFAULT, DTL_PAGES_AUTO, DTL_PAGES_HUGETLB, DTL_PAGES_THP
        enumerator :: DTL_PAGES_SMALL
    end enum

    enum, bind(c)
        enumerator :: DTL_PLACE_DEFAULT, DTL_PLACE_FIRST_TOUCH, DTL_PLACE_INTERLEAVE
        enumerator :: DTL_PLACE_BLOCK, DTL_PLACE_LOCAL
    end enum

    enum, bind(c)
        enumerator :: DTL_INT32, DTL_UINT32, DTL_INT64, DTL_UINT64, DTL_FLOAT, DTL_DOUBLE
    end enum

    enum, bind(c)
        enumerator :: DTL_ADD, DTL_AND, DTL_OR, DTL_XOR, DTL_MIN, DTL_MAX, DTL_SWAP, DTL_LOAD
    end enum

    type, bind(c) :: dtl_gptr
        integer(c_int64_t) :: opaque(2)
    end type

    type(dtl_gptr), parameter :: DTL_GPTR_NULL = dtl_gptr(0)

    type, bind(c) :: dtl_alloc_options
        integer(c_int) :: pages = DTL_PAGES_DEFAULT
        integer(c_int) :: placement = DTL_PLACE_DEFAULT
        integer(c_size_t) :: page_size = 0
        integer(c_int64_t) :: reserved(6) = 0
    end type

    type, bind(c) :: dtl_array_info
        integer(c_size_t) :: bytes, page_size, resident_bytes, huge_bytes
        integer(c_int) :: pages, from_heap, already_placed, own_window
        integer(c_int64_t) :: reserved(6)
    end type

    ! Start-up and shutdown
    interface
        integer(c_int) function dtl_init() bind(c)
            import
        end function

        integer(c_int) function dtl_finalize() bind(c)
            import
        end function

        integer(c_int) function dtl_rank() bind(c)
            import
        end function

        integer(c_int) function dtl_size() bind(c)
            import
        end function

        integer(c_int) function dtl_barrier() bind(c)
            import
        end function

        integer(c_int) function dtl_progress() bind(c)
            import
        end function
    end interface

    ! Arrays
    interface
        integer(c_int) function dtl_alloc_local(bytes, options, array) bind(c)
            import
            integer(c_size_t), value :: bytes
            type(dtl_alloc_options), intent(in), optional :: options
            type(c_ptr), intent(out) :: array
        end function

        integer(c_int) function dtl_alloc(bytes, options, array) bind(c)
            import
            integer(c_size_t), value :: bytes
            type(dtl_alloc_options), intent(in), optional :: options
            type(c_ptr), intent(out) :: array
        end function

        integer(c_int) function dtl_commit(array) bind(c)
            import
            type(c_ptr), value :: array
        end function

        integer(c_int) function dtl_publish(array, at) bind(c)
            import
            type(c_ptr), value :: array
            type(dtl_gptr), intent(out) :: at
        end function

        integer(c_int) function dtl_free(array) bind(c)
            import
            type(c_ptr), value :: array
        end function

        type(c_ptr) function dtl_data(array) bind(c)
            import
            type(c_ptr), value :: array
        end function

        type(dtl_gptr) function dtl_at(array, rank, offset) bind(c)
            import
            type(c_ptr), value :: array
            integer(c_int), value :: rank
            integer(c_size_t), value :: offset
        end function

        integer(c_int) function dtl_thread_share(array, thread, threads, offset, bytes) bind(c)
            import
            type(c_ptr), value :: array
            integer(c_int), value :: thread, threads
            integer(c_size_t), intent(out) :: offset, bytes
        end function

        integer(c_int) function dtl_query_array(array, info) bind(c)
            import
            type(c_ptr), value :: array
            type(dtl_array_info), intent(out) :: info
        end function

        integer(c_int) function dtl_touch(data, bytes) bind(c)
            import
            type(c_ptr), value :: data
            integer(c_size_t), value :: bytes
        end function

        integer(c_int) function dtl_collapse(data, bytes) bind(c)
            import
            type(c_ptr), value :: data
            integer(c_size_t), value :: bytes
        end function
    end interface

    ! Global pointers
    interface
        type(dtl_gptr) function dtl_gptr_add(at, bytes) bind(c)
            import
            type(dtl_gptr), value :: at
            integer(c_ptrdiff_t), value :: bytes
        end function

        type(dtl_gptr) function dtl_gptr_on(at, rank) bind(c)
            import
            type(dtl_gptr), value :: at
            integer(c_int), value :: rank
        end function

        integer(c_int) function dtl_gptr_rank(at) bind(c)
            import
            type(dtl_gptr), value :: at
        end function

        type(c_ptr) function dtl_direct(at) bind(c)
            import
            type(dtl_gptr), value :: at
        end function
    end interface

    ! Completion of transfers; dtl_put and dtl_get are below
    interface
        integer(c_int) function dtl_flush(rank) bind(c)
            import
            integer(c_int), value :: rank
        end function

        integer(c_int) function dtl_flush_all() bind(c)
            import
        end function

        integer(c_int) function dtl_fence() bind(c)
            import
        end function
    end interface

    ! Atomics
    interface
        integer(c_int) function dtl_atomic(at, type, op, operand, old) bind(c)
            import
            type(dtl_gptr), value :: at
            integer(c_int), value :: type, op
            type(*), intent(in), optional :: operand
            type(*), intent(inout), optional :: old
        end function

        integer(c_int) function dtl_compare_swap(at, type, expected, desired, old) bind(c)
            import
            type(dtl_gptr), value :: at
            integer(c_int), value :: type
            type(*), intent(in) :: expected, desired
            type(*), intent(inout), optional :: old
        end function

        integer(c_int) function dtl_atomic_batch(at, type, op, operands, old, count) bind(c)
            import
            type(dtl_gptr), intent(in) :: at(*)
            integer(c_int), value :: type, op
            type(*), intent(in), optional :: operands(*)
            type(*), intent(inout), optional :: old(*)
            integer(c_size_t), value :: count
        end function

        integer(c_int) function dtl_accumulate(to, type, op, operands, count) bind(c)
            import
            type(dtl_gptr), value :: to
            integer(c_int), value :: type, op
            type(*), intent(in) :: operands(*)
            integer(c_size_t), value :: count
        end function
    end interface

contains

    ! These two take a buffer of any type and rank. C would be handed its descriptor, not its address.
    integer(c_int) function dtl_put(to, from, bytes)
        type(dtl_gptr), intent(in) :: to
        type(*), intent(in), contiguous, target :: from(..)
        integer(c_size_t), intent(in) :: bytes
        interface
            integer(c_int) function c_put(to, from, bytes) bind(c, name="dtl_put")
                import
                type(dtl_gptr), value :: to
                type(c_ptr), value :: from
                integer(c_size_t), value :: bytes
            end function
        end interface
        dtl_put = c_put(to, c_loc(from), bytes)
    end function

    integer(c_int) function dtl_get(to, from, bytes)
        type(*), intent(inout), contiguous, target :: to(..)
        type(dtl_gptr), intent(in) :: from
        integer(c_size_t), intent(in) :: bytes
        interface
            integer(c_int) function c_get(to, from, bytes) bind(c, name="dtl_get")
                import
                type(c_ptr), value :: to
                type(dtl_gptr), value :: from
                integer(c_size_t), value :: bytes
            end function
        end interface
        dtl_get = c_get(c_loc(to), from, bytes)
    end function

    function dtl_strerror(status) result(text)
        integer(c_int), intent(in) :: status
        character(:), allocatable :: text
        interface
            type(c_ptr) function c_strerror(status) bind(c, name="dtl_strerror")
                import
                integer(c_int), value :: status
            end function
        end interface
        call from_c(c_strerror(status), text)
    end function

    function dtl_last_error() result(text)
        character(:), allocatable :: text
        interface
            type(c_ptr) function c_last_error() bind(c, name="dtl_last_error")
                import
            end function
        end interface
        call from_c(c_last_error(), text)
    end function

    subroutine from_c(string, text)
        type(c_ptr), intent(in) :: string
        character(:), allocatable, intent(out) :: text
        character(kind=c_char), pointer :: letters(:)
        interface
            integer(c_size_t) function strlen(string) bind(c)
                import
                type(c_ptr), value :: string
            end function
        end interface
        call c_f_pointer(string, letters, [strlen(string)])
        allocate (character(size(letters)) :: text)
        text = transfer(letters, text)
    end subroutine

end module
