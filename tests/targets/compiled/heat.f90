module heat
contains
  subroutine relax(rest)
    external rest
    call sweep()
  contains
    subroutine sweep()
      call rest()
    end subroutine
  end subroutine
end module

subroutine solve(rest)
  use heat
  external rest
  call relax(rest)
end subroutine
