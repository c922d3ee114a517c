// The generated client uses this browser type, which Node's typings have but do not make global.
type BodyInit = NonNullable<RequestInit['body']>;
