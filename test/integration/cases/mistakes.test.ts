import { testCases } from '../../support/case-file.js';

testCases('mistakes');
