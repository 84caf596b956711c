! Constants, streams, memory, options and reports: all that does not depend on an element type.
module gpumat_support
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: gm_set_stream, gm_get_stream, gm_synchronize
  public :: gm_malloc, gm_free, gm_copy, gm_release_memory
  public :: gm_set_option, gm_last_error, gm_last_route, gm_last_certificate
  public :: gm_describe, gm_status_string, gm_version, gm_decline_host_work

  integer(c_int), parameter, public :: GM_ROW_MAJOR = 101, GM_COL_MAJOR = 102
  integer(c_int), parameter, public :: GM_NO_TRANS = 111, GM_TRANS = 112, GM_CONJ_TRANS = 113
  integer(c_int), parameter, public :: GM_UPPER = 121, GM_LOWER = 122
  integer(c_int), parameter, public :: GM_SUCCESS = 0, GM_INVALID_ARGUMENT = 1, &
    GM_NO_BACKEND = 2, GM_OUT_OF_MEMORY = 3, GM_DEVICE_ERROR = 4, GM_VERIFY_FAILED = 5, &
    GM_DECLINED = 6

  type, bind(C), public :: gm_certificate
    integer(c_int64_t) :: tiles, refused
    integer(c_int) :: moduli
  end type

  abstract interface
    integer(c_int) function status_function() bind(C)
      import
    end function
    type(c_ptr) function pointer_function() bind(C)
      import
    end function
  end interface
  procedure(status_function), bind(C, name='gm_synchronize') :: gm_synchronize
  procedure(status_function), bind(C, name='gm_release_memory') :: gm_release_memory
  procedure(pointer_function), bind(C, name='gm_get_stream') :: gm_get_stream
  procedure(pointer_function), bind(C, name='gm_last_error') :: c_last_error
  procedure(pointer_function), bind(C, name='gm_last_route') :: c_last_route
  procedure(pointer_function), bind(C, name='gm_describe') :: c_describe
  procedure(pointer_function), bind(C, name='gm_version') :: c_version

  interface
    subroutine gm_set_stream(cuda_stream) bind(C)
      import
      type(c_ptr), value :: cuda_stream
    end subroutine
    integer(c_int) function gm_free(pointer) bind(C)
      import
      type(c_ptr), value :: pointer
    end function
    integer(c_int) function gm_last_certificate(certificate) bind(C)
      import
      type(gm_certificate), intent(out) :: certificate
    end function
    integer(c_int) function gm_decline_host_work(decline) bind(C)
      import
      integer(c_int), value :: decline
    end function
    integer(c_int) function c_set_option(name, value) bind(C, name='gm_set_option')
      import
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function
    type(c_ptr) function c_status_string(status) bind(C, name='gm_status_string')
      import
      integer(c_int), value :: status
    end function
    integer(c_size_t) function strlen(text) bind(C)
      import
      type(c_ptr), value :: text
    end function
  end interface

  interface gm_malloc
    integer(c_int) function c_malloc(pointer, bytes) bind(C, name='gm_malloc')
      import
      type(c_ptr), intent(out) :: pointer
      integer(c_size_t), value :: bytes
    end function
    module procedure malloc_32
  end interface

  interface gm_copy
    integer(c_int) function c_copy(to, from, bytes) bind(C, name='gm_copy')
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
    end function
    module procedure copy_32
  end interface

contains

  integer(c_int) function malloc_32(pointer, bytes)
    type(c_ptr), intent(out) :: pointer
    integer(c_int32_t), intent(in) :: bytes
    malloc_32 = c_malloc(pointer, int(bytes, c_size_t))
  end function

  integer(c_int) function copy_32(to, from, bytes)
    type(c_ptr), intent(in) :: to, from
    integer(c_int32_t), intent(in) :: bytes
    copy_32 = c_copy(to, from, int(bytes, c_size_t))
  end function

  integer(c_int) function gm_set_option(name, value)
    character(*), intent(in) :: name, value
    gm_set_option = c_set_option(name // c_null_char, value // c_null_char)
  end function

  function gm_last_error() result(text)
    character(:), allocatable :: text
    call copy_text(c_last_error(), text)
  end function

  function gm_last_route() result(text)
    character(:), allocatable :: text
    call copy_text(c_last_route(), text)
  end function

  function gm_describe() result(text)
    character(:), allocatable :: text
    call copy_text(c_describe(), text)
  end function

  function gm_version() result(text)
    character(:), allocatable :: text
    call copy_text(c_version(), text)
  end function

  function gm_status_string(status) result(text)
    integer(c_int), intent(in) :: status
    character(:), allocatable :: text
    call copy_text(c_status_string(status), text)
  end function

  subroutine copy_text(c_text, text)
    type(c_ptr), intent(in) :: c_text
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_text, letters, [strlen(c_text)])
    allocate (character(size(letters)) :: text)
    if (size(letters) > 0) text = transfer(letters, text)
  end subroutine
end module
